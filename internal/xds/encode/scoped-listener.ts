// Encodes a port's listener for the proxies on which some of its filter chains use scoped RDS. Which chains do so can
// differ between proxies (server/sharding.ts), so each combination is encoded when a proxy first needs it.
import { allChains, type Listener } from "../../ir/gateway.ts";
import { Recovery } from "../recovery.ts";
import { digest, scopedTag, type Scoping } from "../resource.ts";
import { routesNameOf } from "../shards.ts";
import { encodeChain, encodeListener } from "./listener.ts";
import { LISTENER_RECOVERY } from "./recovery-strategies.ts";

type Variant = ReturnType<Scoping["withScoped"]>;

/** Its fields are private so that, as with a `Recovery`, a resource whose bytes are the same does not count as changed. */
export class ScopedListener implements Scoping {
  readonly #listener: Listener;
  readonly #plainChains: readonly Uint8Array[];
  readonly #variants = new Map<string, Variant>();

  /** `plainChains` are the bytes of each of the listener's chains without scoped RDS. */
  constructor(listener: Listener, plainChains: readonly Uint8Array[]) {
    this.#listener = listener;
    this.#plainChains = plainChains;
  }

  hasChain(chain: string): boolean {
    return this.#listener.chains.some(({ name }) => routesNameOf(name) === chain);
  }

  withScoped(scopedChains: readonly string[]): Variant {
    const tags = scopedChains.map(scopedTag).sort().join("");
    const cached = this.#variants.get(tags);
    if (cached) return cached;

    const listener = { ...this.#listener, scopedChains };
    const chainBytes = allChains(listener).map((chain, index) => {
      const plain = scopedChains.includes(routesNameOf(chain.routes ?? chain.name))
        ? undefined
        : this.#plainChains[index];
      return plain ?? encodeChain(chain, listener);
    });
    const body = encodeListener(listener, chainBytes);
    const variant = { body, version: digest(body) + tags, recovery: new Recovery(LISTENER_RECOVERY, listener) };
    this.#variants.set(tags, variant);
    return variant;
  }
}
