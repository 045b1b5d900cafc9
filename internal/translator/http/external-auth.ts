import type { HTTPRouteExternalAuth } from "../../../api/gateway/types.ts";
import type { Backend } from "../../ir/backend.ts";
import { type ExternalAuth, type HeaderChanges, MAX_AUTH_CHECKS } from "../../ir/http.ts";
import type { BackendRef } from "../backends.ts";
import { Problem } from "../conditions.ts";
import { TOKEN } from "./header-modifier.ts";

/** The spec forbids copying these from the authorization server's answer: they could smuggle a request. */
const CONTROL_HEADERS = new Set(
  "authority connection content-length expect host http2-settings keep-alive proxy-authenticate proxy-authorization proxy-connection te trailer transfer-encoding upgrade".split(
    " ",
  ),
);

/** A proxy holds this much for each request, in memory that all its tenants share. */
const MAX_BODY_BYTES = 16 * 1024 * 1024;

/** The names travel in one header value. Envoy allows that 16,384 characters, and each % in it takes two. */
const MAX_LISTED_LENGTH = 8_000;

export type Resolve = (ref: BackendRef, field: string, protocol: Backend["protocol"]) => Backend | undefined;

/** Any fault is a refusal, so that no request goes unchecked. */
export function translateExternalAuth(
  { backendRef, protocol, http, grpc, forwardBody }: HTTPRouteExternalAuth,
  field: string,
  resolve: Resolve,
  earlierChecks: number,
): ExternalAuth | Problem {
  const refuse = (why: string): Problem => new Problem("UnsupportedValue", `${field}.externalAuth ${why}`);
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
  if (/(^|\/)(\.|%2e){1,2}(\/|$)/i.test(http?.path ?? "")) return refuse("has a dot segment in http.path. Remove it.");

  if ((forwardBody?.maxSize ?? 0) > MAX_BODY_BYTES)
    return refuse(`has a forwardBody.maxSize above ${MAX_BODY_BYTES}. Lower it.`);

  const backend = resolve(backendRef, `${field}.externalAuth.backendRef`, protocol === "GRPC" ? "h2c" : "auth");
  if (!backend) return refuse("has no valid backend. See ResolvedRefs.");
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

/** A header among `changes` that the check sends or copies back. The order of the two filters would matter for it. */
export function changedBefore(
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
