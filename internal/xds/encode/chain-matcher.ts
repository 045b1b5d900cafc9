// Encodes a listener's `filter_chain_matcher`, for a port with a chain that picks its certificate by SNI. If that chain
// listed its own server names, each new hostname would change it and drain its connections. A matcher is outside the
// chains, and Envoy then ignores every chain's `filter_chain_match`, so this says all that those do.
import { StringValueSchema } from "@bufbuild/protobuf/wkt";
import type { DescMessage } from "@bufbuild/protobuf";
import {
  DirectSourceIPInputSchema,
  ServerNameInputSchema,
  SourceIPInputSchema,
} from "../../../api/envoy/envoy/extensions/matching/common_inputs/network/v3/network_inputs_pb.ts";
import { ServerNameMatcherSchema } from "../../../api/envoy/xds/type/matcher/v3/domain_pb.ts";
import { IPMatcherSchema } from "../../../api/envoy/xds/type/matcher/v3/ip_pb.ts";
import type { Matcher_OnMatchSchema, MatcherSchema } from "../../../api/envoy/xds/type/matcher/v3/matcher_pb.ts";
import type { Any } from "@bufbuild/protobuf/wkt";
import type { AddressRange } from "../../ir/clients.ts";
import { allChains, type FilterChain, type Listener, picksByServerName } from "../../ir/gateway.ts";
import { withFinalDot } from "../../ir/host-header.ts";
import { cidrRanges } from "./address-ranges.ts";
import { envoyChainName } from "./chain-names.ts";
import { type Init, pack } from "./common.ts";

type Matcher = Init<typeof MatcherSchema>;
type OnMatch = Init<typeof Matcher_OnMatchSchema>;

/** Returns the matcher, or undefined if the chains' own matches suffice. */
export function chainMatcher(listener: Listener): Matcher | undefined {
  const chains = allChains(listener);
  if (!chains.some(picksByServerName)) return undefined;
  const { trustedRanges, proxyProtocol } = listener.clients;

  function choose(chain: FilterChain): OnMatch {
    const forAnyPeer = chainNamed(envoyChainName(chain, false));
    if (!trustedRanges || chain.type !== "http") return forAnyPeer;
    return nested(byAddress(SourceIPInputSchema, trustedRanges, chainNamed(envoyChainName(chain, true)), forAnyPeer));
  }

  const forAnyName = chains.find(({ serverName }) => serverName === "*");
  const domainMatchers = chains
    .filter((chain) => chain !== forAnyName)
    .map((chain) => ({ domains: serverNamesOf(chain), onMatch: choose(chain) }));
  const byName = tree(
    ServerNameInputSchema,
    pack(ServerNameMatcherSchema, { domainMatchers }),
    forAnyName && choose(forAnyName),
  );
  return proxyProtocol?.from ? byAddress(DirectSourceIPInputSchema, proxyProtocol.from, nested(byName)) : byName;
}

function serverNamesOf(chain: FilterChain): string[] {
  return chain.serverName ? withFinalDot(chain.serverName) : (chain.tls?.certificates ?? []).map(({ name }) => name);
}

function byAddress(
  input: DescMessage,
  ranges: readonly AddressRange[],
  onMatch: OnMatch,
  otherwise?: OnMatch,
): Matcher {
  const inRanges = cidrRanges(ranges).map(({ addressPrefix, prefixLen }) => ({ addressPrefix, prefixLen }));
  return tree(input, pack(IPMatcherSchema, { rangeMatchers: [{ ranges: inRanges, onMatch }] }), otherwise);
}

function tree(input: DescMessage, matcher: Any, onNoMatch: OnMatch | undefined): Matcher {
  const treeType = { case: "customMatch", value: { name: "matcher", typedConfig: matcher } } as const;
  return {
    matcherType: { case: "matcherTree", value: { input: { name: "input", typedConfig: pack(input, {}) }, treeType } },
    onNoMatch,
  };
}

function nested(matcher: Matcher): OnMatch {
  return { onMatch: { case: "matcher", value: matcher } };
}

function chainNamed(value: string): OnMatch {
  return { onMatch: { case: "action", value: { name: "chain", typedConfig: pack(StringValueSchema, { value }) } } };
}
