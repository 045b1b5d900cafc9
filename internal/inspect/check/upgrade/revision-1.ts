// Lists every change of behaviour that a cluster meets when it upgrades from Postern's first release. `postern check
// --cluster` runs each entry to find the objects concerned. CHANGELOG.md has the same steps.
import {
  headReadAsGet,
  ipv4OutsideIpv6Ranges,
  mappedRangesRead,
  plainRequestsRefused,
  rulesReadAsStricterOnes,
  scriptsNotRedirected,
  secondRuleOfAKind,
  stricterTokens,
} from "./access-changes.ts";
import { fewerStreams, localTrafficPolicy, olderBackendTlsRead, ownAnnotationsWin } from "./gateway-changes.ts";
import {
  credentialsKeptFromAuthServers,
  forwardingHeadersRemoved,
  headerListsSplit,
  identityHeadersKeptFromAuthServers,
  identityHeadersRemoved,
  renamedCookies,
} from "./header-changes.ts";
import { grpcOpenToPages, http2ByAppProtocol, noEarlyContinue, requestIdsOfClients } from "./protocol-changes.ts";
import type { Change } from "./step.ts";
import { limitsOfTwoProxies } from "./two-proxies.ts";

/** The order is that in which the steps for one object are printed. */
export const REVISION_1: readonly Change[] = [
  stricterTokens,
  scriptsNotRedirected,
  secondRuleOfAKind,
  plainRequestsRefused,
  rulesReadAsStricterOnes,
  headReadAsGet,
  forwardingHeadersRemoved,
  identityHeadersRemoved,
  identityHeadersKeptFromAuthServers,
  credentialsKeptFromAuthServers,
  headerListsSplit,
  renamedCookies,
  localTrafficPolicy,
  ownAnnotationsWin,
  olderBackendTlsRead,
  fewerStreams,
  ipv4OutsideIpv6Ranges,
  mappedRangesRead,
  limitsOfTwoProxies,
  http2ByAppProtocol,
  grpcOpenToPages,
  noEarlyContinue,
  requestIdsOfClients,
];
