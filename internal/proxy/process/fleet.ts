import { isDeepStrictEqual } from "node:util";
import type { Logger } from "pino";
import type { Subscription } from "rxjs";
import type { Collection } from "../../collection/collection.ts";
import type { Input } from "../../collection/input.ts";
import { Lane } from "../../collection/lane.ts";
import type { Gateway } from "../../ir/gateway.ts";
import type { ProxyReport } from "../../ir/report.ts";
import type { XdsProtocol } from "../../xds/build/bootstrap.ts";
import { Envoy } from "./envoy.ts";
import { LocalProxy } from "./local-proxy.ts";
import { shareAnAddress } from "./sockets.ts";

export interface FleetOptions {
  readonly envoy: string;
  readonly xdsPort: number;
  readonly protocol: XdsProtocol;
  readonly log: Logger;
  readonly onError: (error: unknown) => void;
}

/** Runs an Envoy process for each Gateway. They share one machine's ports, so one pass at a time decides for all. */
export class ProcessFleet {
  readonly #proxies = new Map<string, LocalProxy>();
  readonly #passes: Lane;
  readonly #subscription: Subscription;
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
    const leaving = [...this.#proxies].filter(
      ([name, { addresses }]) => !isDeepStrictEqual(wanted.get(name)?.addresses, addresses),
    );
    await Promise.all(leaving.map(([name, proxy]) => this.#remove(name, proxy)));

    const older: [Gateway, ProxyReport][] = [];
    for (const gateway of [...wanted.values()].sort(
      (a, b) => a.createdAt - b.createdAt || (a.name < b.name ? -1 : 1),
    )) {
      if (gateway.frozen && !this.#proxies.has(gateway.name)) continue;
      const report = await this.#proxyFor(gateway).advance(
        gateway,
        (port) => older.find(([other, { ports }]) => port in ports && shareAnAddress(other, gateway))?.[0].name,
      );
      this.reports.set(gateway.name, report);
      older.push([gateway, report]);
    }

    // Nothing announces that Envoy has bound a port, or that another program has freed one.
    const states = older.flatMap(([, { ports, problem }]) =>
      problem ? ["unavailable"] : Object.values(ports).map(({ state }) => state),
    );
    if (states.some((state) => state !== "listening")) {
      this.#nextPass = setTimeout(() => this.#passes.wake(), states.includes("reserved") ? 25 : 250);
    }
  }

  async #remove(name: string, proxy: LocalProxy): Promise<void> {
    await proxy.stop();
    this.#proxies.delete(name);
    this.reports.set(name, undefined);
  }

  #proxyFor({ name: gateway, addresses }: Gateway): LocalProxy {
    const { envoy, xdsPort, protocol } = this.options;
    const log = this.options.log.child({ gateway });
    const proxy =
      this.#proxies.get(gateway) ??
      new LocalProxy(
        addresses,
        () => new Envoy(envoy, { gateway, xdsPort, protocol }, log),
        () => this.#passes.wake(),
        log,
      );
    this.#proxies.set(gateway, proxy);
    return proxy;
  }
}
