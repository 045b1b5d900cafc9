// Translates the ExternalAuth filter, by which an authorization server must allow each request. A rule and a Gateway's
// listener can both have it. Any mistake in it refuses its rule or listener, so that no request goes unchecked.
import type { HTTPRouteExternalAuth } from "../../../../api/gateway/types.ts";
import type { Backend } from "../../../ir/backend.ts";
import { type ExternalAuth, type HeaderChanges, MAX_AUTH_CHECKS } from "../../../ir/http.ts";
import type { Field } from "../../../object/field.ts";
import { Problem } from "../../../object/problem.ts";
import type { BackendRef } from "../../backend/backends.ts";
import type { RouteFilter } from "./filter.ts";
import { TOKEN } from "./header-changes.ts";

/** The filter on a route's rule. A listener's filters call `translateExternalAuth` directly. */
export const EXTERNAL_AUTH: RouteFilter<"externalAuth"> = {
  name: "externalAuth",
  translate(spec, { field, earlier, rule }) {
    const earlierChecks = earlier.auth ?? [];
    const check = translateExternalAuth(spec, field, rule.backend, earlierChecks.length);
    if (check instanceof Problem) {
      rule.refuse(check);
      // Clearing the list restarts the count towards MAX_AUTH_CHECKS, so that the filters after this one are not all
      // reported as one too many.
      return { auth: undefined };
    }
    const changedHeader = changedHeaderUsedBy(check, earlier.requestHeaders);
    if (changedHeader) {
      const message = `${field} uses the header ${changedHeader}, which an earlier filter changes. Envoy changes headers last, so put that filter after this one.`;
      rule.refuse(new Problem(field, "IncompatibleFilters", message));
    }
    return { auth: [...earlierChecks, check] };
  },
};

/** The spec forbids copying these headers from the authorization server's answer: they could smuggle a request. */
const CONTROL_HEADERS = new Set(
  "authority connection content-length expect host http2-settings keep-alive proxy-authenticate proxy-authorization proxy-connection te trailer transfer-encoding upgrade".split(
    " ",
  ),
);

/**
 * The largest body that may be sent to the server. A proxy holds it for each request, in memory that all tenants share.
 */
const MAX_BODY_BYTES = 16 * 1024 * 1024;

/**
 * The limit on all the names in `allowedResponseHeaders` together. They travel in one header value, for which Envoy
 * allows 16,384 characters, and each % in it takes two.
 */
const MAX_LISTED_LENGTH = 8_000;

/** Matches a `.` or `..` segment of a path, even if it is percent-encoded. */
const DOT_SEGMENT = /(^|\/)(\.|%2e){1,2}(\/|$)/i;

/** Resolves the server's backendRef. It returns undefined, and reports why, if that is invalid. */
export type Resolve = (ref: BackendRef, field: Field, protocol: Backend["protocol"]) => Backend | undefined;

/** Translates one filter. `earlierChecks` is how many ExternalAuth filters come before it in its rule or listener. */
export function translateExternalAuth(
  { backendRef, protocol, http, grpc, forwardBody }: HTTPRouteExternalAuth,
  filter: Field,
  resolve: Resolve,
  earlierChecks: number,
): ExternalAuth | Problem {
  const field = filter.child("externalAuth");
  const refuse = (why: string): Problem => new Problem(field, "UnsupportedValue", `${field} ${why}`);
  if (earlierChecks >= MAX_AUTH_CHECKS)
    return refuse(`is one more than the ${MAX_AUTH_CHECKS} that can run in a row. Remove one.`);
  const requestHeaders = (http ?? grpc)?.allowedHeaders ?? [];
  const responseHeaders = http?.allowedResponseHeaders ?? [];
  const malformed = [...requestHeaders, ...responseHeaders].find((name) => !TOKEN.test(name));
  if (malformed !== undefined)
    return refuse(`lists ${JSON.stringify(malformed)}, which is not a header name. Correct it.`);
  const control = responseHeaders.find((name) => CONTROL_HEADERS.has(name.toLowerCase()));
  if (control) return refuse(`lists the control header ${control} in allowedResponseHeaders. Remove it.`);
  if (responseHeaders.join().length > MAX_LISTED_LENGTH)
    return refuse(`has more than ${MAX_LISTED_LENGTH} characters in allowedResponseHeaders. List fewer.`);
  if (DOT_SEGMENT.test(http?.path ?? "")) return refuse("has a dot segment in http.path. Remove it.");

  if ((forwardBody?.maxSize ?? 0) > MAX_BODY_BYTES)
    return refuse(`has a forwardBody.maxSize above ${MAX_BODY_BYTES}. Lower it.`);

  const backend = resolve(backendRef, field.child("backendRef"), protocol === "GRPC" ? "h2c" : "auth");
  if (!backend) return refuse("has no valid backend. See ResolvedRefs.");
  // The prefix gets one slash at its start and none at its end, since the request's path follows it.
  const pathPrefix = `/${http?.path ?? ""}`.replace(/\/+/g, "/").replace(/\/$/, "");
  const maxBodyBytes = forwardBody?.maxSize || undefined;
  return {
    backend: backend.name,
    protocol: protocol === "GRPC" ? "grpc" : "http",
    pathPrefix,
    requestHeaders,
    responseHeaders,
    maxBodyBytes,
  };
}

/**
 * Returns a header that an earlier filter `changes`, and that the check sends to the server or copies from its answer.
 * For such a header, the order of the two filters matters.
 */
function changedHeaderUsedBy(
  { protocol, requestHeaders, responseHeaders }: ExternalAuth,
  changes: HeaderChanges | undefined,
): string | undefined {
  if (!changes) return undefined;
  const names = [...[...changes.set, ...changes.add].map(({ name }) => name), ...changes.remove];
  // A gRPC server may set any header.
  if (protocol === "grpc") return names[0];
  const used = new Set(["authorization", ...requestHeaders, ...responseHeaders].map((name) => name.toLowerCase()));
  return names.find((name) => used.has(name.toLowerCase()));
}
