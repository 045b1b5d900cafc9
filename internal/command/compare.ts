// Compares two translations of manifests for `postern diff`. The comparison itself is in inspect/diff. This file hands
// it what lies outside the IR: each side's problems and objects, and the functions that encode listeners and plan pods,
// from which it learns whether connections would be drained or pods replaced. The IR is the translator's output, from
// which Envoy's resources are encoded.
import type { Collection } from "../collection/collection.ts";
import { DEFAULT_XDS_PORT } from "../controller/options.ts";
import { diff, type Version } from "../inspect/diff/diff.ts";
import type { Builders } from "../inspect/diff/disruption.ts";
import type { Diff } from "../inspect/diff/result.ts";
import { valuesIn } from "../inspect/snapshot.ts";
import { reportedProblem, summarize } from "../inspect/summary/notes.ts";
import { takenRequestNotes } from "../inspect/summary/taken-requests.ts";
import type { Gateway } from "../ir/gateway.ts";
import { keyOf, ROUTE_KIND_NAMES } from "../object/ref.ts";
import { planFor } from "../proxy/kubernetes/plan.ts";
import type { Resource } from "../table/resources.ts";
import { routesByKind } from "../table/table.ts";
import { encodeChain, encodeListener } from "../xds/encode/listener.ts";
import type { LoadedToIr, LoadMessages } from "./files/load.ts";

export interface DiffResult {
  readonly diff: Diff;
  /** Ways in which the comparison may mislead. They are hints, and do not fail the command. */
  readonly caveats: readonly string[];
  /** What loading the new side had to say, and Postern's own failures on either side. */
  readonly messages: LoadMessages;
}

export function compare(before: LoadedToIr, after: LoadedToIr): Diff {
  return diff(describeSide(before), describeSide(after), buildersFor(before));
}

/** `operator` has the flags that Postern runs with, which are the same for both sides. */
export function buildersFor({ operator: { settings, proxyImage = "" } }: LoadedToIr): Builders {
  const podsOf = settings.proxies === "kubernetes" ? (gateway: Gateway) => plannedPod(gateway, proxyImage) : undefined;
  return { encodeListener, encodeChain, podsOf };
}

/** Returns the kind of the Gateway's workload and its pod template. A change in those replaces the pods. */
function plannedPod(gateway: Gateway, defaultImage: string): object | undefined {
  // These options, the ServiceAccount's UID and the keys are placeholders. Like the real values they are equal on both
  // sides, so they cause no difference.
  const options = { defaultImage, xdsHostname: "postern", xdsPort: DEFAULT_XDS_PORT, protocol: "delta" } as const;
  const accountUid = "account";
  const { objects } = planFor(gateway, accountUid, { bundle: "", signingKey: "" }, options);
  const workload = objects.find(({ kind }) => kind === "Deployment" || kind === "DaemonSet");
  return workload && { kind: workload.kind, ...(workload.spec as { template: object }).template };
}

/** Adds to one side's pipeline what is wrong with its objects, and which objects its files have. */
function describeSide(loaded: LoadedToIr): Version {
  const { graph, provider, report } = loaded;
  // `notes` is a derived collection of what the objects' status reports. It is empty until the graph is flushed.
  const notes = summarize(provider, loaded);
  graph.flush();
  const statusProblems = [...valuesIn(notes), ...takenRequestNotes(loaded)]
    .filter((note) => "problem" in note)
    // A Service's only problem is having no ready endpoints, and endpoints are no part of a diff.
    .filter(({ ref }) => ref.kind !== "Service")
    .map(reportedProblem);
  const problems = [...report.problems, ...statusProblems];
  return { ...loaded, problems, objects: loaded.isOverCluster ? new Map() : objectsInFiles(loaded) };
}

/**
 * Lists the Gateways, routes, Ingresses and TrafficPolicies by title, and marks as foreign those that Postern does not serve. The
 * files may merely lack such an object's Gateway or class, so the diff mentions a change to it.
 */
function objectsInFiles({ provider, table, statuses }: LoadedToIr): Version["objects"] {
  const objects = new Map<string, { spec: unknown; isForeign: boolean }>();
  function addAll(kind: string, collection: Collection<Resource<unknown>>, isServed: (key: string) => boolean): void {
    for (const [key, { metadata, spec }] of collection.entries())
      if (!metadata.source) objects.set(`${kind} ${key}`, { spec, isForeign: !isServed(key) });
  }
  const isServedGateway = (key: string): boolean => !!table.gateways.get(key);

  addAll("Gateway", provider.allGateways, isServedGateway);
  for (const kind of ROUTE_KIND_NAMES)
    addAll(kind, routesByKind(table)[kind], (key) => !!statuses[kind].get(key)?.parents.length);
  addAll("TrafficPolicy", table.trafficPolicies, (key) =>
    (statuses.TrafficPolicy.get(key)?.ancestors ?? []).some(
      ({ ancestorRef }) => ancestorRef.kind === "Gateway" && isServedGateway(keyOf(ancestorRef)),
    ),
  );
  for (const [key, { metadata: _, ...spec }] of table.ingresses.entries())
    objects.set(`Ingress ${key}`, { spec, isForeign: !table.ingressRoutes.get(key) });
  return objects;
}

/** Returns the ways in which a comparison may mislead. With `namespace`, only that one's Secrets are looked at. */
export function caveatsOf(before: LoadedToIr, after: LoadedToIr, namespace?: string): string[] {
  const caveats: string[] = [];
  // Errors in the old side are only a caveat, or the command would fail on the very change that fixes them.
  if (before.report.problems.length > 0) caveats.push("OLD has mistakes, and is compared without what they are in.");
  const isSecretInFiles = (key: string): boolean =>
    (!namespace || key.startsWith(`${namespace}/`)) && !!after.report.locate("Secret", key);
  if (after.isOverCluster && [...before.table.secrets.entries()].some(([key]) => isSecretInFiles(key)))
    caveats.push("the cluster's Secrets are never read, so one that is in the files too counts as changed.");
  return caveats;
}
