// Follows one object for `postern wait`. It is given the replicas' reports again and again, and decides each time
// whether the object is live on every ready proxy, is refused, or must still be waited for. Each replica of the
// controller reports its own xDS streams. Its `revision` counts its xDS changes, and can be compared only within one
// `instance`, which is one run of the process. An object is live on a proxy once that proxy has acknowledged a revision
// that has the object.
import type { ProxyState } from "../../xds/server/proxy-state.ts";
import type { Report, ObjectReport } from "./report.ts";

/** A report, with the name of the replica that gave it. */
export interface ReplicaReport extends Report {
  readonly replica: string;
}

/** The UID and the generation of an object. */
export type Version = NonNullable<ObjectReport["version"]>;

/** Where one object stands. It is "missing" if it does not exist. */
export interface Outcome {
  readonly state: "live" | "waiting" | "refused" | "missing";
  /** What it waits for, or why it is refused. */
  readonly reasons: readonly string[];
  /** The proxies that have acknowledged it. */
  readonly proxies: readonly string[];
}

/** How far the proxies of one Gateway have come. */
interface GatewayProgress {
  readonly waitingFor: string[];
  readonly rejections: string[];
  /** The names of the proxies that serve the object. */
  readonly live: string[];
}

/**
 * How far a proxy whose pod is not ready may lag and still be waited for. Such a pod may be about to become ready, or
 * be draining. If it lags by more than this, it is taken to be neither, and is ignored.
 */
const UNREADY_PATIENCE_MS = 10_000;

/**
 * How long a refusal must last to count. Watches keep no order among themselves, so a route can be seen before the
 * Service that was applied with it.
 */
const REFUSAL_PATIENCE_MS = 2000;

/** Compares two resourceVersions of one object. They are decimal numbers of any length, with no leading zero. */
function isBefore(seen: string | undefined, wanted: string | undefined): boolean {
  if (seen === undefined || wanted === undefined) return false;
  return seen.length === wanted.length ? seen < wanted : seen.length < wanted.length;
}

export const waiting = (reasons: readonly string[]): Outcome => ({ state: "waiting", reasons, proxies: [] });

/** The state of the wait for one object, whose `title` is as in "HTTPRoute default/web". */
export class Rollout {
  /**
   * By instance and Gateway, the xDS revision that the proxies must reach. It is fixed once, so that later changes to
   * other objects cannot make the wait longer.
   */
  readonly #targetRevisions = new Map<string, number>();
  /** When each instance was first heard, on its own clock. */
  readonly #firstHeardAt = new Map<string, number>();
  #refusedSince: number | undefined;

  /** `wanted` is the version that the API server has. It is unset if Postern reads files. */
  constructor(
    readonly title: string,
    readonly wanted?: Version,
  ) {}

  /**
   * Decides where the object stands, from one report of each replica. Every replica must have read the object, or a
   * proxy that reconnected to one that had not would lose it again.
   */
  assess(reports: readonly ReplicaReport[]): Outcome {
    const unread = reports.flatMap((report) => this.#whyUnread(report) ?? []);
    const informed = reports.filter((report) => !this.#whyUnread(report));
    const refusal = this.#refusal(informed);
    if (refusal) return refusal;

    // `faults` are reasons for refusal, and `pending` is what has yet to happen by itself. While there are any, the
    // configuration will still change, so the target revisions are chosen anew afterwards.
    const incomplete = informed.flatMap((report) => {
      const { faults, pending } = this.#objectReport(report);
      return [...faults, ...pending];
    });
    if (incomplete.length > 0) this.#targetRevisions.clear();
    if (unread.length + incomplete.length > 0) return waiting([...unread, ...new Set(incomplete)]);
    return this.#assessProxies(reports);
  }

  #objectReport({ objects }: Report): ObjectReport {
    return objects[this.title] as ObjectReport;
  }

  /**
   * Says why the replica is not up to date. Undefined once it has read the wanted version or, with files, has read them
   * since the wait began.
   */
  #whyUnread(report: ReplicaReport): string | undefined {
    const { instance, now, readUpTo = 0, replica } = report;
    const { version, faults } = this.#objectReport(report);
    if (!this.wanted) {
      const firstHeardAt = this.#firstHeardAt.get(instance) ?? now;
      this.#firstHeardAt.set(instance, firstHeardAt);
      return readUpTo >= firstHeardAt ? undefined : "Postern has not read the files again yet.";
    }
    const { uid, generation } = this.wanted;
    // No version but a fault means that the replica will never read the object, as when its namespace is not watched.
    const hasRead = version ? version.uid === uid && version.generation >= generation : faults.length > 0;
    if (!hasRead) return `Replica ${replica} has not read generation ${generation} yet.`;
    const isStale = isBefore(version?.resourceVersion, this.wanted.resourceVersion);
    return isStale ? `Replica ${replica} has not read the latest labels and annotations yet.` : undefined;
  }

  /** Returns the final outcome if the object is missing, or if every replica that has read it refuses it. */
  #refusal(informed: readonly ReplicaReport[]): Outcome | undefined {
    const objectReports = informed.map((report) => this.#objectReport(report));
    const reasons = [...new Set(objectReports.flatMap(({ faults }) => faults))];
    if (objectReports.some(({ version, faults }) => !version && faults.length === 0))
      return { state: "missing", reasons: ["None of the files defines it."], proxies: [] };

    const isAgreed = objectReports.length > 0 && objectReports.every(({ faults }) => faults.length > 0);
    this.#refusedSince = isAgreed ? (this.#refusedSince ?? performance.now()) : undefined;
    if (this.#refusedSince === undefined) return undefined;
    const isSure = !this.wanted || performance.now() - this.#refusedSince >= REFUSAL_PATIENCE_MS;
    return isSure ? { state: "refused", reasons, proxies: [] } : undefined;
  }

  #assessProxies(reports: readonly ReplicaReport[]): Outcome {
    const objectReports = reports.map((report) => this.#objectReport(report));
    const current = new Set(objectReports.flatMap(({ gateways }) => gateways));
    // `left` has the Gateways that the object was on until recently.
    const former = objectReports.flatMap(({ left }) => Object.keys(left));
    const gateways = [...new Set([...current, ...former])].map((gateway) =>
      this.#progressOn(gateway, current.has(gateway), reports),
    );
    const rejections = gateways.flatMap((progress) => progress.rejections);
    if (rejections.length > 0) return { state: "refused", reasons: rejections, proxies: [] };
    const reasons = gateways.flatMap((progress) => progress.waitingFor);
    const proxies = gateways.flatMap((progress) => progress.live);
    return { state: reasons.length > 0 ? "waiting" : "live", reasons, proxies };
  }

  /**
   * Says how far one Gateway's proxies have come. `hasObject` is false for a Gateway that the object has left. Its
   * proxies must catch up too, but do not serve it.
   */
  #progressOn(gateway: string, hasObject: boolean, reports: readonly ReplicaReport[]): GatewayProgress {
    const streams = reports.flatMap((report) => {
      const targetRevision = this.#targetRevision(report, gateway);
      return report.proxies
        .filter((stream) => stream.gateway === gateway)
        .map((stream) => ({ ...stream, report, hasCaughtUp: stream.revision >= targetRevision }));
    });
    const pods = reports.flatMap(({ readyPods = [] }) => readyPods.filter((pod) => pod.gateway === gateway));
    const arePods = reports.some(({ readyPods }) => readyPods);
    const ready = new Set((arePods ? pods : streams).map(({ proxy }) => proxy));
    const nameOf = (proxy: string): string =>
      proxy === gateway ? `The proxy of Gateway ${gateway}` : `Proxy ${proxy} of Gateway ${gateway}`;
    const progress: GatewayProgress = { waitingFor: [], rejections: [], live: [] };

    if (ready.size === 0 && hasObject) {
      const outage = reports.map(({ outages }) => outages[gateway]).find(Boolean);
      progress.waitingFor.push(`Gateway ${gateway} has no ready proxy.${outage ? ` Its status says: ${outage}` : ""}`);
    }
    for (const proxy of ready) {
      const ownStreams = streams.filter((stream) => stream.proxy === proxy);
      if (ownStreams.length === 0) progress.waitingFor.push(`${nameOf(proxy)} is ready, but connected to no replica.`);
      // A pod counts once. Envoys that users run may share a name, so each of their streams counts.
      else if (hasObject && ownStreams.every(({ hasCaughtUp }) => hasCaughtUp))
        progress.live.push(...(arePods ? [proxy] : ownStreams.map(() => proxy)));
    }
    for (const { proxy, hasCaughtUp, behindMs, report, rejections } of streams) {
      if (!hasCaughtUp) {
        if (ready.has(proxy) || behindMs < UNREADY_PATIENCE_MS)
          progress.waitingFor.push(`${nameOf(proxy)} has not acknowledged it yet.`);
        continue;
      }
      /**
       * Picks the rejections that keep a proxy from serving the object. One kind names the object, or one that it
       * refers to (`reliesOn`). The other is of a whole listener or route configuration (not `closed`), which holds
       * back every object in it.
       */
      for (const { object, name, closed, reason } of this.#rejectionsAffecting(rejections, report, gateway)) {
        // `closed`: the proxy took the rest of the resource, without the part at fault.
        const effect = closed ? "which fails closed there" : "and keeps what it had";
        progress.rejections.push(`${nameOf(proxy)} rejected ${object ?? name}, ${effect}: ${reason}`);
      }
    }
    return progress;
  }

  /**
   * Returns the revision that a Gateway's proxies must reach on this replica: the current one when first asked or, for
   * a Gateway that the object has left, the first revision without it.
   */
  #targetRevision(report: Report, gateway: string): number {
    const { gateways, left } = this.#objectReport(report);
    const key = `${report.instance} ${gateway}`;
    const leftAt = gateways.includes(gateway) ? undefined : left[gateway];
    const targetRevision = this.#targetRevisions.get(key) ?? leftAt ?? report.revision;
    this.#targetRevisions.set(key, targetRevision);
    return targetRevision;
  }

  /**
   * Picks the rejections that keep a proxy from serving the object. Objects share listeners and route configurations,
   * so one of those that is rejected whole holds them all back.
   */
  #rejectionsAffecting(
    rejections: ProxyState["rejections"],
    report: Report,
    gateway: string,
  ): ProxyState["rejections"] {
    const { gateways, reliesOn } = this.#objectReport(report);
    return rejections.filter(
      ({ type, closed, object = "" }) =>
        (!closed && (type === "listeners" || type === "routes")) ||
        (gateways.includes(gateway) && reliesOn.includes(object)),
    );
  }
}
