import { isDeepStrictEqual } from "node:util";
import { type Backend, withoutDots } from "../../ir/backend.ts";
import { fingerprint } from "../fingerprint.ts";

/**
 * Envoy picks a backend by weight before it looks at the session. So for a session to hold across backends, they must
 * be one, with the weights on its endpoints. Undefined if they cannot be.
 */
export function poolOf(
  route: string,
  members: readonly { readonly backend: Backend; readonly weight: number }[],
): Backend | undefined {
  const { protocol, tls, tuning, retryBudget, leavesRetries } = members[0]?.backend ?? {};
  const fits = members.every(
    ({ backend }) =>
      backend.protocol === protocol &&
      backend.tls === tls &&
      backend.target.type !== "dns" &&
      isDeepStrictEqual(backend.retryBudget, retryBudget),
  );
  if (!protocol || !fits || (tls && tls !== "unverified")) return undefined;
  // Endpoints arrive before routes, so a name that passed to other backends would send them this rule's requests.
  const contents = fingerprint(members.map(({ backend, weight }) => `${backend.name} ${weight}`).join());
  return {
    name: `pool:${withoutDots(route).replace("/", ":")}:${contents}`,
    protocol,
    target: {
      type: "pool",
      members: members.map(({ backend, weight }) => ({
        target: backend.target,
        weight,
        probeHost: backend.tuning?.healthCheck?.host,
      })),
    },
    tls,
    tuning,
    retryBudget,
    leavesRetries,
  };
}
