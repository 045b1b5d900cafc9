// Reads the overview off the collections when someone asks. It is no part of the graph, so a change pays nothing for it.
import { createHash } from "node:crypto";
import { type Subscription, take } from "rxjs";
import type { Collection } from "../../collection/collection.ts";
import type { Graph } from "../../collection/graph.ts";
import { runAtOnce, runInSlices, type Steps } from "../../collection/slices.ts";
import { valuesIn, type World } from "../../explain/world.ts";
import type { FileReport } from "../../provider/files/inventory.ts";
import type { Provider } from "../../provider/provider.ts";
import { describeExpiry, type Note, notesNow } from "../../status/summary.ts";
import { compareText, keyOf, type Resource } from "../../table/resources.ts";
import type { AncestorStatus } from "../../translator/policy/status.ts";
import type { Translation } from "../../translator/translator.ts";
import { jsonPieces } from "../json-pieces.ts";
import { backendItems } from "./backends.ts";
import { Findings } from "./findings.ts";
import { type Item, listenerId, type Overview, type PolicyItem, type Versioned } from "./model.ts";
import { routeItems, routesIn } from "./routes.ts";

export interface Subject extends World {
  readonly graph: Graph;
  readonly provider: Provider;
  readonly routes: Translation["routes"];
}

/** A certificate expires with no batch. */
const LONGEST_KEPT_MS = 60_000;

/** Builds anew only after a batch, or a while. The version follows from the content, so replicas agree on it. */
export function overviewEndpoint(
  subject: Subject,
  files?: () => FileReport | undefined,
): (query: URLSearchParams) => Versioned {
  const latest = keptUntilStale(subject.graph, () => runAtOnce(versioned(subject, files?.())));
  return (query) => answer(latest(), query);
}

/** The same for a controller, which has other work meanwhile. Those who ask during a build share it. */
export function slicedOverviewEndpoint(
  subject: Subject,
  files: () => FileReport | undefined,
): (query: URLSearchParams) => Promise<Versioned> {
  const latest = keptUntilStale(subject.graph, () => runInSlices(versioned(subject, files())));
  return async (query) => answer(await latest(), query);
}

function keptUntilStale<T>(graph: Graph, build: () => T): () => T {
  let latest: T | undefined;
  let expiry = 0;
  let stale: Subscription | undefined;
  return () => {
    if (!latest || performance.now() > expiry) {
      latest = build();
      expiry = performance.now() + LONGEST_KEPT_MS;
      stale?.unsubscribe();
      stale = graph.batches.pipe(take(1)).subscribe(() => (expiry = 0));
    }
    return latest;
  };
}

function answer(latest: Versioned, query: URLSearchParams): Versioned {
  return latest.version === query.get("since") ? { version: latest.version } : latest;
}

function* versioned(subject: Subject, files?: FileReport): Steps<Versioned> {
  const overview = yield* building(subject, files);
  const hash = createHash("sha256");
  for (const piece of jsonPieces(overview)) {
    hash.update(piece);
    yield;
  }
  return { version: hash.digest("base64url"), overview };
}

export function buildOverview(subject: Subject, files?: FileReport): Overview {
  return runAtOnce(building(subject, files));
}

/** The first step takes all that it needs of the collections, except for the counts of endpoints. The others describe that. */
function* building(subject: Subject, files?: FileReport): Steps<Overview> {
  const { provider, table, ir, statuses } = subject;
  const notes = notesNow(provider, ir, statuses, !!files);
  const findings = new Findings(
    [...notes, ...expiredCertificates(subject), ...(files ? [] : classless(subject))],
    files,
  );
  const gatewayOfSet = (key: string): string => {
    const { metadata, spec } = table.listenerSets.get(key) ?? {};
    return `Gateway ${spec && keyOf({ namespace: metadata?.namespace, ...spec.parentRef })}`;
  };
  const holders = notes.filter((note) => "listeners" in note).sort((a, b) => compareText(a.key, b.key));
  const routes = routesIn(table, subject.routes, findings);

  const around = {
    classes: sorted(Array.from(statuses.GatewayClass.entries(), ([key]) => findings.claim("GatewayClass", key))),
    gateways: sorted(
      Array.from(statuses.Gateway.entries(), ([key, { addresses = [], conditions }]) => ({
        ...findings.claim("Gateway", key),
        // One whose class is on standby is only pending, but nothing will come of it.
        ...(!table.gateways.get(key) && { problems: conditions.slice(0, 1).map(({ message }) => message) }),
        class: `GatewayClass ${provider.allGateways.get(key)?.spec.gatewayClassName}`,
        addresses: addresses.map(({ value }) => value),
      })),
    ),
    listenerSets: holders
      .filter(({ kind }) => kind === "ListenerSet")
      .map(({ kind, key }) => ({ ...findings.claim(kind, key), gateway: gatewayOfSet(key) })),
    listeners: holders.flatMap(({ kind, key, listeners }) =>
      listeners.map(({ name, urls: _, ...listener }) => ({
        ...findings.claim("Listener", name, listenerId(`${kind} ${key}`, name)),
        gateway: kind === "Gateway" ? `Gateway ${key}` : gatewayOfSet(key),
        holder: `${kind} ${key}`,
        ...listener,
      })),
    ),
  };
  const policies = sorted([
    ...policyItems("TrafficPolicy", table.trafficPolicies, statuses.TrafficPolicy, findings),
    ...policyItems("BackendTLSPolicy", table.backendTLSPolicies, statuses.BackendTLSPolicy, findings),
    ...policyItems("XBackendTrafficPolicy", table.xBackendTrafficPolicies, statuses.XBackendTrafficPolicy, findings),
    ...policyItems("XTelemetryPolicy", table.telemetryPolicies, statuses.XTelemetryPolicy, findings),
  ]);

  const items = yield* routeItems(routes, findings);
  const backends = yield* backendItems(table, routes, items, findings);
  return {
    ...around,
    routes: sorted(items),
    backends: sorted(backends),
    policies,
    proxies: [],
    others: sorted(findings.rest()),
  };
}

function expiredCertificates({ ir }: World): Note[] {
  const now = Date.now();
  return valuesIn(ir.certificates)
    .filter(({ expiresAt }) => expiresAt < now)
    .map(({ secret: key, expiresAt }) => ({
      kind: "Secret",
      key,
      reason: "Expired",
      problem: `Its certificate ${describeExpiry(expiresAt, now)}, and is in use. Renew it.`,
    }));
}

/** No controller gives such a Gateway any status. Files may only have left the class out. */
function classless({ provider }: Subject): Note[] {
  return [...provider.allGateways.entries()]
    .filter(([, { spec }]) => !provider.inputs.GatewayClass.get(spec.gatewayClassName))
    .map(([key, { spec }]) => ({
      kind: "Gateway",
      key,
      reason: "ClassNotFound",
      problem: `spec.gatewayClassName names ${spec.gatewayClassName}, which does not exist. Create it, or correct the name.`,
    }));
}

interface PolicySpec {
  readonly targetRefs?: readonly { readonly kind: string; readonly name: string; readonly sectionName?: string }[];
}

/** Gives the names of their settings, and never a value. */
function policyItems(
  kind: string,
  policies: Collection<Resource<PolicySpec>>,
  statuses: Collection<AncestorStatus>,
  findings: Findings,
): PolicyItem[] {
  return [...policies.entries()].flatMap(([key, { metadata, spec }]) => {
    if (!statuses.get(key)?.ancestors.length) return [];
    const { targetRefs = [], ...settings } = spec;
    const targets = targetRefs.map(({ kind: targetKind, name, sectionName }) => {
      const id = `${targetKind} ${keyOf({ namespace: metadata.namespace, name })}`;
      return sectionName && ["Gateway", "ListenerSet"].includes(targetKind) ? listenerId(id, sectionName) : id;
    });
    return { ...findings.claim(kind, key), targets: [...new Set(targets)], settings: Object.keys(settings).sort() };
  });
}

function sorted<T extends Item>(items: readonly T[]): T[] {
  return items.toSorted((a, b) => compareText(a.key, b.key) || compareText(a.kind, b.kind));
}
