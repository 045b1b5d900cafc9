import { isDeepStrictEqual } from "node:util";
import type { Logger } from "pino";
import type { Subscription } from "rxjs";
import type { Collection } from "../../collection/collection.ts";
import type { Input } from "../../collection/input.ts";
import { Lane } from "../../collection/lane.ts";
import type { Gateway } from "../../ir/gateway.ts";
import type { ProxyReport } from "../../ir/report.ts";
import type { XdsProtocol } from "../../xds/build/bootstrap.ts";
import type { LocalXds } from "../../xds/build/xds-cluster.ts";
import { Envoy } from "./envoy.ts";
import { LocalProxy } from "./local-proxy.ts";
import { addressFault, overlap } from "./sockets.ts";

export interface FleetOptions {
  readonly envoy: string;
  readonly xds: LocalXds;
  readonly protocol: XdsProtocol;
  readonly log: Logger;
  readonly onError: (error: unknown) => void;
}

/** Runs an Envoy process for each Gateway. They share one machine's ports, so one pass at a time decides for all. */
export class ProcessFleet {
  readonly #proxies = new Map<string, LocalProxy>();
  readonly #passes: Lane;
  readonly #subscription: Subscription;
  #reported: readonly string[] = [];
  #nextPass: NodeJS.Timeout | undefined;
  #stopped = false;

  constructor(
    private readonly gateways: Collection<Gateway>,
    private readonly reports: Input<ProxyReport>,
    private readonly options: FleetOptions,
  ) {
    this.#passes = new Lane(() => this.#pass(), options.onError);
    this.#subscription = gateways.watch().subscribe(() => this.#passes.wake());
  }

  /** The running ones, by Gateway. */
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

  async #pass(): Promise<void> {
    clearTimeout(this.#nextPass);
    if (this.#stopped) return;
    const wanted = new Map(this.gateways.entries());

    // First, so that at a failover the old proxy has let go of its ports before the new one asks for them.
    await Promise.all(this.#reported.filter((name) => !wanted.has(name)).map((name) => this.#remove(name)));
    this.#reported = [...wanted.keys()];

    const older: [string, LocalProxy][] = [];
    const reports: ProxyReport[] = [];
    for (const gateway of [...wanted.values()].sort(
      (a, b) => a.createdAt - b.createdAt || (a.name < b.name ? -1 : 1),
    )) {
      const message = gateway.frozen ? undefined : await this.#place(gateway);
      const proxy = this.#proxies.get(gateway.name);
      const rivalFor = (port: string): string | undefined =>
        older.find(([, other]) => other.claims(port) && overlap(other.addresses, proxy?.addresses ?? []))?.[0];
      let report = await proxy?.advance(gateway, rivalFor);
      if (message) report = { addresses: [], ports: {}, ...report, problem: { reason: "AddressNotUsable", message } };
      this.reports.set(gateway.name, report);
      if (proxy) older.push([gateway.name, proxy]);
      if (report) reports.push(report);
    }

    // Nothing announces that Envoy has bound a port, or that another program has freed one.
    const states = reports.flatMap(({ ports, problem }) =>
      problem ? ["unavailable"] : Object.values(ports).map(({ state }) => state),
    );
    if (states.some((state) => state !== "listening")) {
      this.#nextPass = setTimeout(() => this.#passes.wake(), states.includes("reserved") ? 25 : 250);
    }
  }

  async #remove(name: string): Promise<void> {
    await this.#proxies.get(name)?.stop();
    this.#proxies.delete(name);
    this.reports.set(name, undefined);
  }

  /** Gives the Gateway a proxy on its addresses, or says why not. New addresses replace the proxy only if they work. */
  async #place({ name: gateway, addresses }: Gateway): Promise<string | undefined> {
    const current = this.#proxies.get(gateway);
    if (isDeepStrictEqual(current?.addresses, addresses)) return undefined;
    const fault = await addressFault(addresses);
    if (fault) return fault;
    await current?.stop();

    const { envoy, xds, protocol } = this.options;
    const log = this.options.log.child({ gateway });
    const start = (): Envoy => new Envoy(envoy, { gateway, protocol, ...xds }, log);
    this.#proxies.set(gateway, new LocalProxy(addresses, start, () => this.#passes.wake(), log));
    return undefined;
  }
}
