// Collects the unsupported versions of Envoy that this controller replica sees itself: those of the proxies that are
// connected to it, and that of the Envoy binary that it runs as a child process (`--envoy`). They go back into the
// translator, which reports them in the Gateway's status.
//
// An `Input` is a keyed collection that is set from outside the pipeline, and `derive` is a cached map over a
// collection. It computes an entry again when anything changes that it looked up through `read`
// (collection/collection.ts).
import { uniq } from "es-toolkit";
import type { Collection } from "../collection/collection.ts";
import { derive, type Read } from "../collection/derive.ts";
import type { Graph } from "../collection/graph.ts";
import { Index } from "../collection/index.ts";
import { Input } from "../collection/input.ts";
import { type ConnectedEnvoy, isSupportedEnvoy } from "../ir/envoy-version.ts";
import type { Gateway } from "../ir/gateway.ts";

/** The key in a collection that holds a single value. */
const ONLY_KEY = "";

export class UnsupportedEnvoys {
  /** The connected proxies that are unsupported, by the id of their xDS stream. */
  readonly #connected: Input<ConnectedEnvoy>;
  readonly #connectedByGateway: Index<ConnectedEnvoy>;
  /** The version of the Envoy binary, under `ONLY_KEY`, if it is unsupported. */
  readonly #program: Input<string>;

  constructor(graph: Graph) {
    this.#connected = new Input(graph, "unsupportedEnvoys");
    this.#connectedByGateway = new Index(this.#connected, ({ gateway }) => gateway);
    this.#program = new Input(graph, "unsupportedProgram");
  }

  /** Records the version of a proxy whose xDS stream has opened or closed. */
  noteStream(stream: string, envoy: ConnectedEnvoy, isOpen: boolean): void {
    if (!isSupportedEnvoy(envoy.version)) this.#connected.set(stream, isOpen ? envoy : undefined);
  }

  /**
   * Records the version of the Envoy binary. It is needed because an Envoy that is too old to read its bootstrap never
   * connects, and so never reports its version over xDS.
   */
  noteProgram(version: string | undefined): void {
    if (version && !isSupportedEnvoy(version)) this.#program.set(ONLY_KEY, version);
  }

  /** Lists the Gateway's unsupported proxies that are connected to this replica. */
  connectedTo(read: Read, gateway: string): readonly ConnectedEnvoy[] {
    return read.lookup(this.#connectedByGateway, gateway);
  }

  /** Derives each Gateway's unsupported versions, sorted. `otherVersions` gives those that are known in other ways. */
  versionsOf(
    gateways: Collection<Gateway>,
    otherVersions: (read: Read, gateway: Gateway) => readonly string[] = () => [],
  ): Collection<readonly string[]> {
    return derive("unsupportedVersions", gateways, (gateway, read, key) => {
      const connected = this.connectedTo(read, key).map(({ version }) => version);
      const program = read.get(this.#program, ONLY_KEY);
      const versions = [...connected, ...(program ? [program] : []), ...otherVersions(read, gateway)];
      return versions.length > 0 ? uniq(versions).sort() : undefined;
    });
  }
}
