// The first step for an Ingress: finds its controller, and reads its annotations. The result does not depend on any other
// Ingress. servers.ts then puts together those that share a host.
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import type { Problem } from "../../object/problem.ts";
import { keyOf, refTo } from "../../object/ref.ts";
import { type Ingress, NGINX_PREFIX, WAIVE_ANNOTATION } from "../../table/ingress.ts";
import type { ProvidedTable } from "../../table/table.ts";
import { allowsNamespace } from "../gateway/allowed-namespaces.ts";
import { readAnnotations } from "./annotations/read.ts";
import { delegationProblem } from "../ownership/delegations.ts";
import type { AnnotationName, AnnotationValues } from "./annotations/table.ts";
import { type Controllers, type IngressController, ingressControllers } from "./controller.ts";
import { Findings, quoted } from "./findings.ts";

export interface ParsedIngress extends Ingress {
  /** The class that serves it, even if it names none. */
  readonly className: string;
  /** Its own annotations. */
  readonly values: AnnotationValues;
  readonly waived: readonly string[];
  readonly problems: readonly Problem[];
  /** Whether an annotation that may guard its paths cannot be served. */
  readonly isClosed: boolean;
  /** False if no listener takes routes from its namespace. It then has no say about any host. */
  readonly isAllowed: boolean;
  /** The hosts of which it has only paths that their owner has delegated. It decides nothing else about those. */
  readonly delegatedHosts?: readonly string[];
}

const SNIPPETS: readonly AnnotationName[] = ["configuration-snippet", "server-snippet", "auth-snippet"];

/** The operator's controllers, and the Ingresses of their classes. */
export interface ParsedIngresses {
  readonly controllers: Controllers;
  readonly parsed: Collection<ParsedIngress>;
}

export function parseIngresses(table: ProvidedTable, operatorNamespace: string): ParsedIngresses {
  const controllers = ingressControllers(table, operatorNamespace);
  const parsed = derive("parsedIngresses", table.ingresses, (ingress, read) => {
    const controller = controllers.find(read, ingress.className);
    return controller && parseIngress(table, read, ingress, controller);
  });
  return { controllers, parsed };
}

function parseIngress(
  table: ProvidedTable,
  read: Read,
  ingress: Ingress,
  controller: IngressController,
): ParsedIngress {
  const { metadata, annotations } = ingress;
  const waived = annotations[WAIVE_ANNOTATION]?.replaceAll(NGINX_PREFIX, "").match(/[^,\s]+/g) ?? [];
  const findings = new Findings(refTo("Ingress", metadata), waived);
  const values = { ...readAnnotations(annotations, findings) };

  for (const name of Object.keys(values) as AnnotationName[]) {
    const reason = whyForbidden(controller, name, annotations[NGINX_PREFIX + name] ?? "");
    if (!reason) continue;
    findings.close(name, `is forbidden, since the controller's ConfigMap ${reason}.`);
    delete values[name];
  }
  const badDelegation = delegationProblem(findings.object, metadata.delegations);
  if (badDelegation) findings.add(badDelegation);
  return {
    ...ingress,
    className: controller.spec.className,
    values,
    waived,
    problems: findings.problems,
    isClosed: findings.closings > 0,
    isAllowed: allowsRoutesFrom(table, read, controller, metadata.namespace),
  };
}

/** Returns what the ConfigMap says that forbids an annotation, if anything. */
function whyForbidden({ config, spec }: IngressController, name: AnnotationName, text: string): string | undefined {
  const word = config["annotation-value-word-blocklist"]?.split(",").find((each) => each && text.includes(each));
  if (word) return `has ${quoted(word)} in annotation-value-word-blocklist`;
  if (!SNIPPETS.includes(name)) return undefined;
  // With no ConfigMap, there is no telling what the operator allows.
  if (!(config["allow-snippet-annotations"] ?? !spec.configMapRef)) return "does not set allow-snippet-annotations";
  // The default level has changed between releases, so only one that is written counts.
  const level = config["annotations-risk-level"] ?? "Critical";
  return level === "Critical" ? undefined : `has the annotations-risk-level ${level}`;
}

/** Whether an HTTP or HTTPS listener of the controller's Gateways takes routes from a namespace. */
export function allowsRoutesFrom(
  table: ProvidedTable,
  read: Read,
  { gateways }: IngressController,
  namespace: string,
): boolean {
  return gateways.some((gateway) =>
    read
      .get(table.gateways, keyOf(gateway))
      ?.spec.listeners.some(
        ({ protocol, allowedRoutes }) =>
          protocol.startsWith("HTTP") &&
          allowsNamespace(table, read, allowedRoutes.namespaces, gateway.namespace, namespace),
      ),
  );
}
