// The replica's side of `postern wait`: the admin API's `rollout` endpoint. It reports what this replica has made of
// some objects, and how far each proxy that is connected to it has come. The command puts the replicas' reports
// together. A replica is one running controller, and a title is text such as "HTTPRoute default/web".
import { randomUUID } from "node:crypto";
import { isRoute, isSameObject, keyOf, type ObjectRef, refTo, titleOf } from "../../object/ref.ts";
import { formatFileProblem } from "../../provider/files/file-problem.ts";
import type { FileReport } from "../../provider/files/inventory.ts";
import type { SourceHealth } from "../../provider/source.ts";
import type { ObjectMeta } from "../../table/resources.ts";
import type { ProxyState } from "../../xds/server/proxy-state.ts";
import type { XdsServer } from "../../xds/server/server.ts";
import type { Translating } from "../inputs.ts";
import { podsIn, type WithPods } from "../proxy-pods.ts";
import { valuesIn } from "../snapshot.ts";
import { assessObject } from "./assessment.ts";
import { FormerGateways } from "./former-gateways.ts";
import { gatewaysOf, type Reference, resolveReference } from "./gateways.ts";
import { parseReceivedTitle, type Target, type Version } from "./targets.ts";

/** Where the replica gets its objects. */
export type Origin =
  | { readonly type: "kubernetes"; readonly namespaces?: readonly string[] }
  /** What was saved before `readUpTo`, on the clock of `performance.now()`, has been translated. */
  | { readonly type: "files"; readonly readUpTo: number; readonly report: FileReport };

/** What the endpoint's JSON says of one object. */
export interface ObjectReport {
  /** Unset if the replica does not have the object. */
  readonly version?: Version;
  /** The messages of its problems: why it is refused, in whole or in part, or is not Postern's. */
  readonly faults: readonly string[];
  /** Set if its only faults are rules that no request reaches. The proxies are sent such an object all the same. */
  readonly isOnlyShadowed?: boolean;
  /** What has yet to happen, by itself, before its configuration is complete. */
  readonly pending: readonly string[];
  /** The keys of the Gateways that have it. */
  readonly gateways: readonly string[];
  /** The Gateways that it has left, each with the first revision that no longer had it. */
  readonly left: Readonly<Record<string, number>>;
  /**
   * The titles of the object and of those that it refers to.
   * A proxy that rejects any of them does not serve it as written.
   */
  readonly reliesOn: readonly string[];
}

/** The endpoint's JSON. */
export interface Report {
  /** Identifies this run of the process. Revisions and times can be compared only within one instance. */
  readonly instance: string;
  /** The xDS server's count of changes. */
  readonly revision: number;
  /** The replica's `performance.now()`. */
  readonly now: number;
  /** Set if it reads files. What was saved before this time has been translated. */
  readonly readUpTo?: number;
  /** By title. */
  readonly objects: Readonly<Record<string, ObjectReport>>;
  readonly proxies: readonly ProxyState[];
  /** Set if the proxies are pods. It has those that are connected to other replicas too. */
  readonly readyPods?: readonly Pick<ProxyState, "gateway" | "proxy">[];
  /** For each Gateway that is not served, the message that says why. */
  readonly outages: Readonly<Record<string, string>>;
}

export interface RolloutSources {
  readonly snapshot: Translating & WithPods;
  readonly xds: XdsServer;
  readonly health: () => SourceHealth;
  readonly origin: () => Origin;
}

/** What the messages of a report are taken from. A tenant's has less than an operator's (inspect/tenant). */
interface Visible {
  readonly view: Translating;
  readonly health: SourceHealth;
}

/** Reports on some objects. Each is given by its title, as in "HTTPRoute default/web". */
export type RolloutEndpoint = (titles: readonly string[], visible?: Visible) => Report;

export function rolloutEndpoint({ snapshot, xds, health, origin }: RolloutSources): RolloutEndpoint {
  const instance = randomUUID();
  const formerGateways = new FormerGateways(snapshot, () => xds.revision);

  function reportOn(target: Target, from: Origin, visible: Visible): ObjectReport {
    const object = snapshot.provider.inputs[target.kind].get(keyOf(target));
    const { problems, pending } = object ? assessObject(visible.view, target) : { problems: [], pending: [] };
    const messages = problems.map(({ message }) => message);
    // While a watch is broken, an object that seems to be missing may just not have been seen yet. So the problems are
    // reported as pending, and not as faults.
    const [stale] = problems.length > 0 ? visible.health.stale : [];
    const stored = isRoute(target) ? snapshot.provider.stored(target.kind).get(keyOf(target)) : undefined;
    const unread = whyNotRead(from, target);
    return {
      version: object && {
        uid: object.metadata.uid,
        generation: object.metadata.generation,
        resourceVersion: stored?.metadata.resourceVersion,
      },
      faults: [...unread, ...(stale ? [] : messages)],
      isOnlyShadowed:
        unread.length === 0 && problems.length > 0 && problems.every(({ reason }) => reason === "Unreachable"),
      pending: stale ? [...messages, `Postern cannot follow the kind ${stale.kind}: ${stale.reason}`] : pending,
      gateways: gatewaysOf(snapshot, target),
      left: formerGateways.of(target),
      reliesOn: [
        target,
        ...(target.kind === "Ingress" ? madeFrom(visible.view, target) : []),
        ...referencesIn(object && "spec" in object ? object.spec : undefined).map((ref) =>
          resolveReference(target, ref),
        ),
      ].map(titleOf),
    };
  }

  return (titles, visible = { view: snapshot, health: health() }): Report => {
    const from = origin();
    const outages = [...visible.view.statuses.Gateway.entries()].flatMap(([key, { conditions }]) =>
      conditions
        .filter(({ type, status }) => type === "Programmed" && status === "False")
        .map(({ message }) => [key, message]),
    );
    return {
      instance,
      revision: xds.revision,
      now: performance.now(),
      readUpTo: from.type === "files" ? from.readUpTo : undefined,
      objects: Object.fromEntries(titles.map((title) => [title, reportOn(parseReceivedTitle(title), from, visible)])),
      proxies: xds.proxies(),
      readyPods: podsIn(snapshot)?.filter(({ ready }) => ready),
      outages: Object.fromEntries(outages),
    };
  };
}

/**
 * Says why the object's current version never reaches the translator: its namespace is not watched, or its file has a
 * problem. In the second case the last good version stays in force, and would otherwise pass for live.
 */
function whyNotRead(origin: Origin, target: Target): string[] {
  if (origin.type === "kubernetes") {
    const { namespaces = [] } = origin;
    const isWatched = namespaces.length === 0 || namespaces.includes(target.namespace);
    return isWatched ? [] : [`It is not Postern's: --watch-namespaces has only ${namespaces.join(", ")}.`];
  }
  // A problem with no object may hide this one if it is in the same file, or in any file if the object is in none.
  const ownFile = origin.report.locate(target.kind, keyOf(target))?.file;
  return origin.report.problems
    .filter(({ object, file }) => (object ? isSameObject(object, target) : ownFile === undefined || file === ownFile))
    .map(formatFileProblem);
}

/** Returns the routes and policies that were made from an Ingress, with their backends, and its certificates. */
function madeFrom({ table }: Translating, ingress: Target): ObjectRef[] {
  const isOwn = ({ metadata: { source } }: { readonly metadata: ObjectMeta }): boolean =>
    !!source && isSameObject(source, ingress);
  const routes = valuesIn(table.ingressRoutes).filter(isOwn);
  return [
    ...routes.map(({ metadata }) => refTo("Ingress", metadata)),
    ...referencesIn(routes.map(({ spec }) => spec)).map((ref) => resolveReference(ingress, ref)),
    ...valuesIn(table.trafficPolicies)
      .filter(isOwn)
      .map(({ metadata }) => refTo("TrafficPolicy", metadata)),
    ...valuesIn(table.ingressCertificates)
      .filter(isOwn)
      .map(({ secretRef }) => secretRef),
  ];
}

/** Finds every reference to a parent, a target, a backend or a certificate in a spec. Defaults give each its `kind`. */
function referencesIn(value: unknown): Reference[] {
  if (typeof value !== "object" || !value) return [];
  if ("kind" in value && "name" in value) return [value as Reference];
  return Object.values(value).flatMap(referencesIn);
}
