// Answers a proxy that asks for a hostname's certificate under another spelling. Envoy names such a secret by the SNI
// as the client wrote it, which may be `Shop.Example.com`, and Postern's secrets have their names in lower case.
import { SecretSchema } from "../../../api/envoy/envoy/extensions/transport_sockets/tls/v3/secret_pb.ts";
import type { Resource } from "../resource.ts";
import { concat, embed } from "../wire.ts";
import type { View } from "./cache.ts";

/** Clients choose these names, and each takes memory in the proxy. */
const MAX_SPELLINGS = 256;

/** The names with capitals that one proxy has subscribed to. */
export class ServerNameSpellings {
  readonly #names = new Set<string>();

  /** Returns the oldest name if that had to make room. The proxy must then be told that it is gone. */
  add(name: string): string | undefined {
    const isHostnameWithCapitals = /^[\w.-]+$/.test(name) && name !== name.toLowerCase();
    if (isHostnameWithCapitals) this.#names.add(name);
    const [oldest] = this.#names;
    return oldest && this.#names.size > MAX_SPELLINGS && this.#names.delete(oldest) ? oldest : undefined;
  }

  delete(name: string): void {
    this.#names.delete(name);
  }

  /** The spellings of a secret's name. */
  of(name: string): string[] {
    return [...this.#names].filter((spelling) => spelling.toLowerCase() === name);
  }

  /** Returns the secret under the name that was asked for. Of two values for one field, protobuf keeps the later. */
  find(name: string, view: View): Resource | undefined {
    const secret = this.#names.has(name) ? view.get(name.toLowerCase()) : undefined;
    if (!secret) return undefined;
    const body = concat([secret.body, embed(SecretSchema.field.name, [name])]);
    return { gateway: secret.gateway, name, version: secret.version, body };
  }
}
