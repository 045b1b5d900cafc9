// Finds the namespaces whose Ingresses share a host. ingress-nginx lets any of them take a path from under another's
// protected one. Postern lets an HTTPRoute do that only if the protecting policy lists its namespace in `exemptNamespaces`.
import { compareText } from "../../table/resources.ts";
import { coveringHostnames } from "../../translator/host/hostnames.ts";
import type { Conversion } from "../../translator/ingress/conversion.ts";

export class SharedHosts {
  /** For each hostname: the namespaces with rules for it, or for a hostname that it covers. */
  readonly #namespaces = new Map<string, Set<string>>();

  constructor(conversions: readonly Conversion[]) {
    for (const { metadata, drafts } of conversions) {
      for (const hostname of hostnamesOf(drafts).flatMap(withWildcards)) {
        const namespaces = this.#namespaces.get(hostname) ?? new Set();
        this.#namespaces.set(hostname, namespaces.add(metadata.namespace));
      }
    }
  }

  /** Returns the other namespaces that may have a narrower rule than one for these hostnames. None stands for all hosts. */
  neighbours(namespace: string, hostnames: readonly string[]): string[] {
    const all = (hostnames.length > 0 ? hostnames : [""]).flatMap((name) => [...(this.#namespaces.get(name) ?? [])]);
    return [...new Set(all)].filter((other) => other !== namespace).sort(compareText);
  }
}

function hostnamesOf(drafts: Conversion["drafts"]): string[] {
  return [...new Set(drafts.flatMap(({ hostnames }) => (hostnames.length > 0 ? hostnames : "")))];
}

/** A rule for all hosts is only a fallback, so it does not count as covering those that have rules. */
function withWildcards(hostname: string): string[] {
  return hostname ? coveringHostnames(hostname).filter((name) => name !== "*") : [hostname];
}
