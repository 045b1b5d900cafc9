// Runs one Envoy child process for each Gateway (`--proxies process`). It follows the translated Gateways, and writes a
// report on each back into the pipeline, which decides the Gateway's status and which ports its configuration may have.
// The Gateways share one machine's ports, so one reconcile loop (`#pass`) goes through them all, and of two Gateways
// that want a port, the older gets it.
import { isDeepStrictEqual } from "node:util";
import type { Logger } from "pino";
import type { Subscription } from "rxjs";
import type { Collection } from "../../collection/collection.ts";
import type { Input } from "../../collection/input.ts";
import { SerialJob } from "../../collection/serial-job.ts";
import type { Gateway } from "../../ir/gateway.ts";
import type { ProxyReport } from "../../ir/report.ts";
import type { XdsProtocol } from "../../xds/encode/bootstrap.ts";
import type { LocalXds } from "../../xds/encode/xds-cluster.ts";
import { Envoy } from "./envoy.ts";
import { LocalProxy } from "./local-proxy.ts";
import { addressesOverlap, testAddresses } from "./sockets.ts";

interface FleetOptions {
  /** The Envoy program. */
  readonly envoy: string;
  /** Where the Envoys reach the xDS server. */
  readonly xds: LocalXds;
  readonly protocol: XdsProtocol;
  readonly log: Logger;
  readonly onError: (error: unknown) => void;
}

/** Starts its processes when it is made, and goes on until `stop`. */
export class ProcessFleet {
  readonly #proxies = new Map<string, LocalProxy>();
  /** Runs `#pass` whenever it is woken, and never twice at once. */
  readonly #passes: SerialJob;
  readonly #subscription: Subscription;
  /** The keys of the Gateways that the last pass saw. */
  #knownGateways: readonly string[] = [];
  #nextPass: NodeJS.Timeout | undefined;
  #stopped = false;

  constructor(
    private readonly gateways: Collection<Gateway>,
    private readonly reports: Input<ProxyReport>,
    private readonly options: FleetOptions,
  ) {
    this.#passes = new SerialJob(() => this.#pass(), options.onError);
    this.#subscription = gateways.watch().subscribe(() => this.#passes.wake());
  }

  /** Returns the Envoys that are running, by their Gateway's key. */
  envoys(): Map<string, Envoy> {
    return new Map([...this.#proxies].flatMap(([gateway, { envoy }]) => (envoy ? [[gateway, envoy]] : [])));
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    this.#subscription.unsubscribe();
    await this.#passes.idle();
    clearTimeout(this.#nextPass);
    await Promise.all([...this.#proxies.values()].map((proxy) => proxy.stop()));
  }

  /** Takes every Gateway one step towards being served, the oldest first. */
  async #pass(): Promise<void> {
    clearTimeout(this.#nextPass);
    if (this.#stopped) return;
    const wanted = new Map(this.gateways.entries());

    // Removals come first, so that when one Gateway replaces another, the old proxy has let go of its ports in time.
    await Promise.all(this.#knownGateways.filter((name) => !wanted.has(name)).map((name) => this.#remove(name)));
    this.#knownGateways = [...wanted.keys()];

    const olderProxies: [gateway: string, proxy: LocalProxy][] = [];
    const reports: ProxyReport[] = [];
    for (const gateway of [...wanted.values()].sort(oldestFirst)) {
      // A `frozen` Gateway has invalid settings or addresses. It keeps the proxy that it has, and gets no new one.
      const addressError = gateway.frozen ? undefined : await this.#ensureProxy(gateway);
      const proxy = this.#proxies.get(gateway.name);
      const olderGatewayOn = (port: string): string | undefined => {
        const older = olderProxies.find(
          ([, other]) => other.claims(port) && addressesOverlap(other.addresses, proxy?.addresses ?? []),
        );
        return older?.[0];
      };
      let report = await proxy?.advance(gateway, olderGatewayOn);
      if (addressError)
        report = {
          addresses: [],
          ports: {},
          ...report,
          problem: { reason: "AddressNotUsable", message: addressError },
        };
      this.reports.set(gateway.name, report);
      if (proxy) olderProxies.push([gateway.name, proxy]);
      if (report) reports.push(report);
    }
    this.#pollUnlessAllListen(reports);
  }

  /** Nothing announces that Envoy has bound a port, or that another program has freed one, so this schedules another pass. */
  #pollUnlessAllListen(reports: readonly ProxyReport[]): void {
    const states = reports.flatMap(({ ports, problem }) =>
      problem ? ["unavailable"] : Object.values(ports).map(({ state }) => state),
    );
    if (states.every((state) => state === "listening")) return;
    // A `reserved` port was found free, and Envoy is about to bind it.
    const isAboutToListen = states.includes("reserved");
    this.#nextPass = setTimeout(() => this.#passes.wake(), isAboutToListen ? 25 : 250);
  }

  async #remove(name: string): Promise<void> {
    await this.#proxies.get(name)?.stop();
    this.#proxies.delete(name);
    this.reports.set(name, undefined);
  }

  /**
   * Gives the Gateway a proxy on its addresses, or returns why it cannot.
   * New addresses replace the proxy only if they work.
   */
  async #ensureProxy({ name: gateway, addresses }: Gateway): Promise<string | undefined> {
    const current = this.#proxies.get(gateway);
    if (isDeepStrictEqual(current?.addresses, addresses)) return undefined;
    const addressError = await testAddresses(addresses);
    if (addressError) return addressError;
    await current?.stop();

    const { envoy, xds, protocol } = this.options;
    const log = this.options.log.child({ gateway });
    const start = (): Envoy => new Envoy(envoy, { gateway, protocol, ...xds }, log);
    this.#proxies.set(gateway, new LocalProxy(addresses, start, () => this.#passes.wake(), log));
    return undefined;
  }
}

function oldestFirst(a: Gateway, b: Gateway): number {
  return a.createdAt - b.createdAt || (a.name < b.name ? -1 : 1);
}
