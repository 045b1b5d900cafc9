// Leader election among Postern's controller replicas by a Kubernetes Lease, as in client-go. Every replica serves xDS,
// but only the leader writes status and the proxies' objects. Times in the Lease are never compared with this
// machine's: every wait runs on the local monotonic clock, so the replicas' clocks need not agree.
import type { Logger } from "pino";
import {
  BehaviorSubject,
  firstValueFrom,
  from,
  merge,
  type Observable,
  Subject,
  type Subscription,
  timeout,
  timer,
} from "rxjs";
import { hasStatus } from "./api-error.ts";
import { jitter } from "./backoff.ts";
import type { KubeClient } from "./client.ts";
import type { ApiResource, KubeObject } from "./object.ts";
import { reflect } from "./reflector.ts";

/** The durations of the election. */
export interface LeaseTiming {
  /** A candidate takes a Lease that has not changed for this long. */
  readonly leaseSeconds: number;
  /** A leader that has not renewed for this long steps down. It must be well below the Lease's duration. */
  readonly renewDeadlineMs: number;
  /** The time between attempts to take or renew the Lease. */
  readonly retryMs: number;
  /** How long `stop` tries to release the Lease. */
  readonly releaseMs: number;
}

/** The Lease to compete for, and who this replica is. */
export interface ElectionOptions {
  readonly namespace: string;
  readonly name: string;
  /** The replica's `holderIdentity`. No other running replica may have the same. */
  readonly identity: string;
  readonly log: Logger;
  readonly timing?: Partial<LeaseTiming>;
}

interface LeaseSpec {
  readonly holderIdentity?: string;
  readonly leaseDurationSeconds?: number;
  readonly acquireTime?: string;
  readonly renewTime?: string;
  readonly leaseTransitions?: number;
}

interface Lease extends KubeObject {
  readonly spec?: LeaseSpec;
}

const TIMING: LeaseTiming = { leaseSeconds: 15, renewDeadlineMs: 10_000, retryMs: 2000, releaseMs: 2000 };

const LEASES: ApiResource = {
  group: "coordination.k8s.io",
  versions: ["v1"],
  kind: "Lease",
  plural: "leases",
  namespaced: true,
};

/** One replica's part in the election. From `start` to `stop`, it tries to take the Lease and then to keep it. */
export class LeaderElection {
  readonly #leading = new BehaviorSubject(false);
  /** Emits whether this replica leads: the current value, and then each change. */
  readonly leading: Observable<boolean> = this.#leading.asObservable();

  readonly #timing: LeaseTiming;
  readonly #emptyLease: Lease;
  readonly #wakeUps = new Subject<void>();
  /** Whether the watch has seen a change, or `stop` was called, since the last attempt began. */
  #woken = false;
  /** Another replica's Lease as it was last read, and when it may be taken if it stays that way. */
  #seen = { record: "", freeAt: 0 };
  /** When this replica stops leading unless it renews the Lease, by `performance.now()`. */
  #leadsUntil = 0;
  #deadline?: NodeJS.Timeout;
  #watch?: Subscription;
  #loop?: Promise<void>;
  #stopped = false;

  constructor(
    private readonly client: KubeClient,
    private readonly options: ElectionOptions,
  ) {
    const { namespace, name, identity, timing } = options;
    if (!identity) throw new Error("A candidate for a Lease needs an identity.");
    this.#timing = { ...TIMING, ...timing };
    this.#emptyLease = { apiVersion: "coordination.k8s.io/v1", metadata: { namespace, name } };
  }

  /**
   * Whether this replica leads now. Call it before each write. It reads the clock, so it is right even when a blocked
   * event loop has delayed the timer behind `leading`.
   */
  isLeader(): boolean {
    return performance.now() < this.#leadsUntil;
  }

  start(): void {
    const { namespace, name, identity } = this.options;
    // The watch only hastens the next attempt, so that a released Lease is taken at once.
    const resource = { ...LEASES, namespace, fieldSelector: `metadata.name=${name}` };
    this.#watch = reflect(this.client, resource).subscribe((event) => {
      if (event.type !== "changes") return;
      const lease = event.changed[0] as Lease | undefined;
      if (lease?.spec?.holderIdentity !== identity) this.#wake();
    });
    this.#loop = this.#run();
  }

  /** Steps down before it releases the Lease, so that the leader's work has stopped when the next leader starts. */
  async stop(): Promise<void> {
    this.#stopped = true;
    this.#stepDown();
    this.#watch?.unsubscribe();
    this.#wake();
    await withTimeout(this.#timing.releaseMs, this.#release()).catch((error: unknown) =>
      this.options.log.warn({ err: error }, "cannot release the Lease"),
    );
  }

  async #run(): Promise<void> {
    while (!this.#stopped) {
      this.#woken = false;
      try {
        await this.#attempt();
      } catch (error) {
        if (!hasStatus(error, 409)) this.options.log.warn({ err: error }, "cannot take or renew the Lease");
      }
      if (!this.#woken) await firstValueFrom(merge(this.#wakeUps, timer(this.#pauseMs())));
    }
  }

  /** Takes or renews the Lease, unless another replica holds it. */
  async #attempt(): Promise<void> {
    // A call on a dead connection must leave time for another.
    const timeoutMs = this.#timing.renewDeadlineMs / 2;
    const stored = await withTimeout(timeoutMs, this.client.get<Lease>(LEASES, this.#emptyLease));
    if (this.#stopped) return;
    if (stored?.spec && this.#isHeldByAnother(stored.spec)) return this.#stepDown();

    // Counted from before the write, since candidates may start their count as soon as it is stored.
    const leadsUntil = performance.now() + this.#timing.renewDeadlineMs;
    const claimed = { ...(stored ?? this.#emptyLease), spec: this.#claimedSpec(stored?.spec) };
    await withTimeout(timeoutMs, stored ? this.client.replace(LEASES, claimed) : this.client.create(LEASES, claimed));
    if (!this.#stopped) this.#lead(leadsUntil);
  }

  /**
   * Whether another replica holds the Lease. It expires once this replica has seen it unchanged for its whole duration.
   */
  #isHeldByAnother(spec: LeaseSpec): boolean {
    const { holderIdentity, leaseDurationSeconds = this.#timing.leaseSeconds } = spec;
    if (!holderIdentity || holderIdentity === this.options.identity) return false;
    const record = JSON.stringify(spec);
    if (record !== this.#seen.record) this.#seen = { record, freeAt: performance.now() + leaseDurationSeconds * 1000 };
    return performance.now() < this.#seen.freeAt;
  }

  /** The spec with which this replica takes or renews the Lease. */
  #claimedSpec(spec: LeaseSpec | undefined): LeaseSpec {
    const { identity } = this.options;
    const now = microTime();
    const renewed = { ...spec, leaseDurationSeconds: this.#timing.leaseSeconds, renewTime: now };
    if (spec?.holderIdentity === identity) return renewed;
    const leaseTransitions = spec ? (spec.leaseTransitions ?? 0) + 1 : 0;
    return { ...renewed, holderIdentity: identity, acquireTime: now, leaseTransitions };
  }

  async #release(): Promise<void> {
    // A claim that is under way would otherwise land after the release.
    await this.#loop;
    const stored = await this.client.get<Lease>(LEASES, this.#emptyLease);
    if (stored?.spec?.holderIdentity !== this.options.identity) return;
    const spec = { ...stored.spec, holderIdentity: "", leaseDurationSeconds: 1, renewTime: microTime() };
    await this.client.replace(LEASES, { ...stored, spec });
  }

  #lead(until: number): void {
    // If the last term ran out before its timer fired, writes were refused meanwhile. Subscribers are told that it
    // ended, so that they start their work afresh.
    if (!this.isLeader()) this.#stepDown();
    this.#leadsUntil = until;
    clearTimeout(this.#deadline);
    this.#deadline = setTimeout(() => this.#stepDown(), until - performance.now());
    this.#announce(true);
  }

  #stepDown(): void {
    this.#leadsUntil = 0;
    clearTimeout(this.#deadline);
    this.#announce(false);
  }

  #announce(leading: boolean): void {
    if (leading === this.#leading.value) return;
    const { identity, log } = this.options;
    log.info({ identity }, leading ? "became the leader" : "stopped leading");
    this.#leading.next(leading);
  }

  /** The time until the next attempt. A candidate tries no later than the moment when the Lease expires. */
  #pauseMs(): number {
    const { retryMs } = this.#timing;
    if (this.isLeader()) return retryMs;
    const untilFree = this.#seen.freeAt - performance.now();
    return Math.min(jitter(retryMs), untilFree > 0 ? untilFree : Infinity);
  }

  #wake(): void {
    this.#woken = true;
    this.#wakeUps.next();
  }
}

function withTimeout<T>(milliseconds: number, work: Promise<T>): Promise<T> {
  return firstValueFrom(from(work).pipe(timeout(milliseconds)));
}

/** The time now as a Kubernetes MicroTime, for which the API server insists on six fractional digits. */
function microTime(): string {
  return new Date().toISOString().replace("Z", "000Z");
}
