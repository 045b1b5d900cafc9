// Keeps one Gateway's Envoy process running, restarts it after a crash, and tracks the state of its ports. Each port is
// first tested, and reported as `reserved` if it is free. Only then does the translator put it in Envoy's configuration,
// so Envoy is not told to bind a port that is taken. Once Envoy has it open, it is reported as `listening`.
import type { Logger } from "pino";
import type { Gateway, Port } from "../../ir/gateway.ts";
import type { PortReport, ProxyReport } from "../../ir/report.ts";
import type { Envoy } from "./envoy.ts";
import { testPort } from "./sockets.ts";

/** A reserved port that Envoy has not bound after this long was lost to another program, and is tried afresh. */
const BIND_WITHIN_MS = 10_000;

export class LocalProxy {
  /** The reserved ports by name, each with the time by which Envoy must have bound it. That is Infinity once it has. */
  readonly #bindDeadlines = new Map<string, number>();
  /** The names of the ports that the Gateway wants and that no older Gateway claims. */
  #claimed: readonly string[] = [];
  #envoy: Envoy | undefined;
  #crash: { readonly message: string; readonly restartAt: number } | undefined;
  /** How often Envoy has died since it last answered. */
  #crashes = 0;

  constructor(
    readonly addresses: readonly string[],
    private readonly startEnvoy: () => Envoy,
    private readonly onExit: () => void,
    private readonly log: Logger,
  ) {}

  /** The running Envoy. Undefined between a crash and the restart. */
  get envoy(): Envoy | undefined {
    return this.#envoy;
  }

  /** Whether this proxy has the port of this name, or will take it as soon as it is free. */
  claims(port: string): boolean {
    return this.#claimed.includes(port);
  }

  /**
   * Takes one step towards serving the Gateway, and reports where that stands. `olderGatewayOn` names an older Gateway
   * that claims a port.
   */
  async advance(gateway: Gateway, olderGatewayOn: (port: string) => string | undefined): Promise<ProxyReport> {
    const listening = await this.#envoy?.listeningPorts();
    if (listening) {
      this.#crash = undefined;
      this.#crashes = 0;
    }

    // A port is not `open` while its listeners lack their certificates.
    const wanted = gateway.ports.filter(({ open }) => open);
    this.#claimed = wanted.map(({ name }) => name).filter((port) => !olderGatewayOn(port));
    const ports: Record<string, PortReport> = {};
    for (const port of this.#bindDeadlines.keys()) {
      if (!this.claims(port)) this.#bindDeadlines.delete(port);
    }
    for (const port of wanted) {
      const olderGateway = olderGatewayOn(port.name);
      if (olderGateway) {
        const message = `Port ${port.port} is taken by Gateway ${olderGateway}, which is older. Choose another port or address.`;
        ports[port.name] = { state: "unavailable", message };
      } else {
        ports[port.name] = await this.#advancePort(port, listening);
      }
    }

    if (!this.#envoy && performance.now() >= (this.#crash?.restartAt ?? 0)) this.#start();
    return {
      addresses: this.addresses,
      binds: this.addresses,
      ports,
      problem: this.#crash && { reason: "NoResources", message: this.#crash.message },
    };
  }

  async stop(): Promise<void> {
    const envoy = this.#envoy;
    this.#envoy = undefined;
    await envoy?.stop();
  }

  /**
   * Moves one port on from untested to `reserved` to `listening`, and returns its state. `listening` has the names of
   * the ports that Envoy has open, and is undefined if it did not answer.
   */
  async #advancePort(wanted: Port, listening: readonly string[] | undefined): Promise<PortReport> {
    const { name: port } = wanted;
    const now = performance.now();
    const deadline = this.#bindDeadlines.get(port);
    if (deadline === undefined) {
      const message = await testPort(this.addresses, wanted);
      if (message) return { state: "unavailable", message };
      this.#bindDeadlines.set(port, now + BIND_WITHIN_MS);
      return { state: "reserved" };
    }
    if (listening?.includes(port)) {
      this.#bindDeadlines.set(port, Infinity);
      return { state: "listening" };
    }
    if (listening && now > deadline) {
      this.#bindDeadlines.delete(port);
      return {
        state: "unavailable",
        message: `Envoy could not bind port ${wanted.port}. Postern's log has its reason.`,
      };
    }
    // An Envoy that is too busy to answer has not stopped listening.
    return { state: deadline === Infinity && !listening ? "listening" : "reserved" };
  }

  #start(): void {
    const envoy = this.startEnvoy();
    this.#envoy = envoy;
    void envoy.exited.then((how) => {
      const wasStopped = this.#envoy !== envoy;
      if (wasStopped) return;
      this.log.error({ reason: how }, "Envoy died, and will be restarted");
      this.#envoy = undefined;
      this.#bindDeadlines.clear();
      // The first restart is at once, and later ones back off.
      const pauseMs = this.#crashes === 0 ? 0 : Math.min(250 * 2 ** this.#crashes, 10_000);
      this.#crashes++;
      this.#crash = { message: `${how} Postern is restarting it.`, restartAt: performance.now() + pauseMs };
      this.onExit();
    });
  }
}
