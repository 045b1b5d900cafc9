// The names of a listener's filter chains in Envoy. One chain of the IR may become two, for trusted and for other
// peers.
import type { FilterChain } from "../../ir/gateway.ts";
import type { TrustBundle } from "../../ir/trust-bundle.ts";

/**
 * Returns the text in the name of every chain that verifies clients by these CAs for an access rule. The rule looks for
 * it, to tell that a connection was not verified by some other CAs.
 */
export function verifiedByTag({ name }: TrustBundle): string {
  return `[${name}]`;
}

export function envoyChainName({ name, tls }: FilterChain, isForTrustedPeers: boolean): string {
  const tag = tls?.clientValidation?.isForAccessRule ? verifiedByTag(tls.clientValidation.bundle) : "";
  return `${name}${tag}${isForTrustedPeers ? "/trusted" : ""}`;
}
