// A checkpoint is a listener inside Envoy that runs one policy's access rules. Its filters travel by ECDS as one group,
// so an edit takes hold at once and whole. Counts and issuers' keys are kept elsewhere, so that an edit loses neither.
import { type Checkpoint, LIMITER_SUFFIX } from "../../../ir/checkpoint.ts";
import type { Extension } from "../common.ts";
import { fixedRoute } from "../http/plain.ts";
import { credentialFilters, storeFilters } from "./credential-store.ts";
import { forwardAuthFilter } from "./forward-auth.ts";
import { entrance, exit } from "./gates.ts";
import { encodeFilters, encodeInternalListener } from "./internal-listener.ts";
import { jwtFilters } from "./jwt.ts";
import { askLimiter } from "./limiter.ts";
import { oidcFilters } from "./oidc.ts";
import { ipFilter } from "./rbac.ts";

/** Leaves out a checkpoint that has only rate limits, since its limiter does all its work. */
export function withOwnListener(checkpoint: Checkpoint): Checkpoint | undefined {
  return checkpoint.name.endsWith(LIMITER_SUFFIX) ? undefined : checkpoint;
}

export function encodeCheckpointListener({ name }: Pick<Checkpoint, "name">): Uint8Array {
  // The last filter gives the answer, so a request reaches the route only if the checkpoint is closed or a script has failed.
  return encodeInternalListener(name, [name], [fixedRoute(500)]);
}

/** `attempt` changes the bytes and nothing else. */
export function encodeCheckpoint(checkpoint: Checkpoint, attempt?: number): Uint8Array {
  const { name, closed, secret } = checkpoint;
  if (secret) return encodeFilters(name, closed ? [] : storeFilters(checkpoint), attempt);
  return encodeFilters(name, [entrance(checkpoint), ...(closed ? [] : filtersOf(checkpoint))], attempt);
}

/** A limit by address guards what follows it. One by header may need an identity that only a later filter establishes. */
function filtersOf(checkpoint: Checkpoint): Extension[] {
  const { name, ip, oidc, jwt, forwardAuth, identityHeaders } = checkpoint;
  return [
    ...(ip ? [ipFilter(ip)] : []),
    ...askLimiter(checkpoint, "address"),
    ...credentialFilters(checkpoint),
    ...(oidc ? oidcFilters(name, oidc) : []),
    ...(jwt ? jwtFilters("jwt", jwt) : []),
    ...(forwardAuth ? [forwardAuthFilter(forwardAuth)] : []),
    ...askLimiter(checkpoint, "header"),
    exit(identityHeaders, !!forwardAuth),
  ];
}
