// Finds why one particular cluster would refuse or ignore an object that is valid in itself: its namespace is not
// watched, its GatewayClass is missing, or it uses a field that the cluster's CRDs lack. Commands run this on each
// object of their files when they are given `--cluster`.
import { EXPERIMENTAL_FIELDS } from "../../../api/gateway/types.ts";
import type { KubeObject } from "../../kube/object.ts";
import { Field, type FieldPath } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { type KindName, KINDS } from "../../table/kinds.ts";

/** What must be known of the cluster. */
export interface ClusterFacts {
  /** The namespaces that Postern watches. Empty if it watches all. */
  readonly namespaces: readonly string[];
  /** Postern's own namespace, in which it always watches ProxyConfigs. */
  readonly operatorNamespace: string;
  /** Whether the Gateway API's CRDs are of the standard channel, and not the experimental one. */
  readonly hasStandardCrds: boolean;
  /** The names of all GatewayClasses, whichever controller they are for. */
  readonly classes: readonly string[];
}

/** Returns the problems that one object would have in this cluster. Each message is printed after its field's path. */
export function clusterProblems(kind: KindName, object: KubeObject, cluster: ClusterFacts): Problem[] {
  // Only the Gateway API's kinds and Postern's own are checked. A Service or a Secret may be meant for something else.
  if (!/gateway|postern/.test(KINDS[kind].group)) return [];
  const { namespaces, operatorNamespace, hasStandardCrds, classes } = cluster;
  const { namespace = "", name } = object.metadata;
  const problemAt = (path: FieldPath, message: string): Problem =>
    new Problem(Field.of({ kind, namespace, name }, ...path), "UnfitForCluster", message);

  const watched = kind === "ProxyConfig" ? [...namespaces, operatorNamespace] : namespaces;
  if (namespace && namespaces.length > 0 && !watched.includes(namespace)) {
    const message = `Postern would not see it, since --watch-namespaces has only ${namespaces.join(", ")}`;
    return [problemAt(["metadata", "namespace"], message)];
  }
  const { gatewayClassName } = (kind === "Gateway" ? object.spec : {}) as { gatewayClassName?: string };
  if (gatewayClassName && !classes.includes(gatewayClassName))
    return [problemAt(["spec", "gatewayClassName"], `there is no such class; use one of: ${classes.join(", ")}`)];

  const missingFields = hasStandardCrds ? (EXPERIMENTAL_FIELDS[kind] ?? []) : [];
  const message =
    "the cluster's CRDs are the standard ones, which lack this field; remove it, or install the experimental ones";
  return missingFields
    .flatMap((field) => occurrences(object, field.split("."), []))
    .map((path) => problemAt(path, message));
}

/** Returns the path of each place where a field is set. `steps` name no indexes, so every item of a list is searched. */
function occurrences(value: unknown, steps: readonly string[], path: FieldPath): FieldPath[] {
  const [step, ...rest] = steps;
  if (value === undefined) return [];
  if (step === undefined) return [path];
  if (Array.isArray(value)) return value.flatMap((item, index) => occurrences(item, steps, [...path, index]));
  return occurrences((value as Record<string, unknown>)[step], rest, [...path, step]);
}
