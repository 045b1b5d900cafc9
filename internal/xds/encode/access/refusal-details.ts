// Lets the logs tell a rate limit from the other refusals of an internal listener, all of which Envoy calls `ext_authz_denied`.
// The limit puts its own response code details in a header of its answer, and the route's call keeps that as metadata.
import { USER_METADATA } from "./verified-user.ts";

export const DETAILS_HEADER = "x-postern-details";

/** The Envoy format string that gives those details, or else Envoy's own. */
export const RESPONSE_DETAILS = `%COALESCE(${JSON.stringify({
  operators: [{ command: "DYNAMIC_METADATA", param: `${USER_METADATA}:${DETAILS_HEADER}` }, "RESPONSE_CODE_DETAILS"],
})})%`;
