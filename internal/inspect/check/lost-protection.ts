// Finds protection that the objects ask for, and that Postern does not give: ingress-nginx's annotations on a route, and
// other controllers' policies. Nothing refuses either, so the route would be open without a word. `check` and `diff`
// both report these.
import type { GatewaySelector } from "../../../api/gateway/types.ts";
import { selects } from "../../ir/label-selector.ts";
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { isRoute, keyOf, type ObjectRef, refTo, titleOf } from "../../object/ref.ts";
import { isFields } from "../../provider/files/admission/schema.ts";
import type { ForeignTarget } from "../../provider/files/foreign-policy.ts";
import type { FileReport } from "../../provider/files/inventory.ts";
import type { LocatedPolicy } from "../../provider/files/manifest-file.ts";
import type { Provider } from "../../provider/provider.ts";
import { NGINX_PREFIX } from "../../table/ingress.ts";
import type { KindName } from "../../table/kinds.ts";
import type { Resource } from "../../table/resources.ts";
import type { Annotation } from "../../translator/ingress/annotations/definition.ts";
import { ANNOTATIONS } from "../../translator/ingress/annotations/table.ts";
import { type Snapshot, valuesIn } from "../snapshot.ts";

export interface Subject extends Snapshot {
  readonly provider: Provider;
  readonly report: FileReport;
}

/** One annotation or policy that is not enforced. */
export interface LostProtection {
  /** As in "auth-url of HTTPRoute shop/web". */
  readonly check: string;
  /** A warning about the route or the policy. */
  readonly problem: Problem;
  /** The objects that Postern serves without it. It is empty if the policy's targets are not in the files. */
  readonly targets: readonly ObjectRef[];
  /** Set for a policy in the files. */
  readonly location?: LocatedPolicy["location"];
}

const MAX_NAMED = 3;

/** `inCluster` has a cluster's policies, and is unset without a cluster. One in the files takes the place of its namesake. */
export function lostProtection(subject: Subject, inCluster?: readonly LocatedPolicy[]): LostProtection[] {
  const all = [...(inCluster ?? []), ...(subject.report.foreignPolicies ?? [])];
  const policies = new Map(all.map((policy) => [titleOf(policy.ref), policy]));
  return [
    ...lostAnnotations(subject),
    ...[...policies.values()].flatMap((policy) => lostPolicy(subject, policy, /* seesAll */ !!inCluster) ?? []),
  ];
}

function isServed({ table, statuses }: Snapshot, ref: ObjectRef): boolean {
  const key = keyOf(ref);
  if (ref.kind === "Ingress") return !!table.ingressRoutes.get(key);
  if (isRoute(ref)) return !!statuses[ref.kind as "HTTPRoute"].get(key)?.parents.length;
  if (ref.kind === "ListenerSet") return !!statuses.ListenerSet.get(key);
  return !!(ref.kind === "Gateway" ? table.gateways : table.gatewayClasses).get(key);
}

/** Returns one entry for each guarding annotation of a route that Postern serves. */
export function lostAnnotations(subject: Subject): LostProtection[] {
  const table: Readonly<Record<string, Annotation | undefined>> = ANNOTATIONS;
  return (["HTTPRoute", "GRPCRoute"] as const).flatMap((kind) =>
    valuesIn<Resource<unknown>>(subject.provider.inputs[kind]).flatMap(({ metadata, nginxAnnotations = [] }) => {
      const route = refTo(kind, metadata);
      return nginxAnnotations
        .filter((name) => table[name]?.guards && isServed(subject, route))
        .map((name) => {
          const field = Field.of(route, "metadata", "annotations", NGINX_PREFIX + name);
          const message = `The annotation ${NGINX_PREFIX}${name} does nothing on a route, so the protection that it gave is lost. ${remedyFor(table[name])}`;
          const problem = new Problem(field, "NotEnforced", message, "warning");
          return { check: `${name} of ${titleOf(route)}`, problem, targets: [route] };
        });
    }),
  );
}

function remedyFor(annotation: Annotation | undefined): string {
  const { becomes } = annotation ?? {};
  if (!becomes) return "Postern has nothing in its place. Protect the route in another way, and remove the annotation.";
  const instead =
    becomes === "route" ? "Do the same with routes or a TrafficPolicy" : `Use a TrafficPolicy with ${becomes}`;
  return `${instead}, and remove the annotation. \`postern migrate\` writes that from the Ingress.`;
}

/** Without `seesAll`, a target that is missing may still exist, as when a Helm chart makes it. */
function lostPolicy(subject: Subject, policy: LocatedPolicy, seesAll: boolean): LostProtection | undefined {
  const { ref, location } = policy;
  const reached = policy.targets.map((target) => ({ target, objects: objectsFor(subject, target) }));
  const targets = reached.flatMap(({ objects }) => objects).filter((object) => isServed(subject, object));
  const missing = reached.filter(({ objects }) => objects.length === 0).map(({ target }) => target);
  // If the files have Gateways and none is Postern's, the policy is most likely for those.
  const mayBeServed = subject.table.gateways.size > 0 || subject.provider.allGateways.size === 0;
  if (targets.length === 0 && (seesAll || missing.length === 0 || !mayBeServed)) return undefined;

  const consequence =
    targets.length > 0
      ? `so any protection that it gives to ${describe(targets.map(titleOf))} is lost`
      : `and it aims at what is not in the files: ${describe(missing.map(describeTarget))}. If Postern serves that, any protection that it gives is lost`;
  const message = `Postern does not enforce this policy, ${consequence}. Write it as a TrafficPolicy, and then remove it.`;
  const problem = new Problem(Field.of(ref, "spec", policy.targets[0]?.field ?? ""), "NotEnforced", message, "warning");
  return { check: titleOf(ref), problem, targets, location };
}

function objectsFor({ provider, report }: Subject, { kind, namespace, name, selector }: ForeignTarget): ObjectRef[] {
  const input = provider.inputs[kind as KindName];
  if (name !== undefined) {
    const ref = { kind, namespace: namespace ?? "", name };
    return input.get(keyOf(ref)) ? [ref] : [];
  }
  return valuesIn(input as typeof provider.inputs.HTTPRoute)
    .filter(({ metadata }) => namespace === undefined || namespace === metadata.namespace)
    .filter(({ metadata, labels }) => {
      // The labels of a cluster's Gateways are not known, so any selector may match.
      const known = report.labelsOf?.(kind, keyOf(metadata)) ?? (isRoute({ kind }) ? (labels ?? {}) : undefined);
      return !known || !isWellFormed(selector) || selects(selector, known);
    })
    .map(({ metadata }) => refTo(kind, metadata));
}

/** No schema has checked another controller's selector. */
function isWellFormed(selector: unknown): selector is GatewaySelector {
  if (!isFields(selector)) return false;
  const { matchLabels = {}, matchExpressions = [] } = selector;
  const isExpression = (each: unknown): boolean =>
    isFields(each) && Array.isArray("values" in each ? each["values"] : []);
  return isFields(matchLabels) && Array.isArray(matchExpressions) && matchExpressions.every(isExpression);
}

function describeTarget({ kind, namespace, name }: ForeignTarget): string {
  return name === undefined ? `each ${kind} that it selects` : titleOf({ kind, namespace, name });
}

function describe(titles: readonly string[]): string {
  const unique = [...new Set(titles)];
  const more = unique.length - MAX_NAMED;
  return more > 0 ? `${unique.slice(0, MAX_NAMED).join(", ")} and ${more} more` : unique.join(", ");
}
