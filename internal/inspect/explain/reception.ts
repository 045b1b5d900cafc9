// Does to a request what Envoy's HTTP connection manager does before it looks for a route: refuses some, drops headers,
// normalizes the path and finds the client. `explain` and `diff` then match rules against the result. It mirrors what
// xds/encode/http/connection-manager.ts sets up.
import type { ClientSettings } from "../../ir/clients.ts";
import type { Slashes } from "../../ir/slashes.ts";
import { withoutNeedlessEscapes } from "../../translator/route/http/matches.ts";
import { identifyClient } from "./client-address.ts";
import { valuesOf, type Request } from "./request.ts";

/** What the proxy answers by itself, and why. */
export interface Answer {
  /**
   * The HTTP status, or "closed" if the connection is closed without one. It is "withheld" for a tenant, who may see only
   * one namespace, if the request is not that namespace's.
   */
  readonly status: number | "closed" | "withheld";
  readonly reason: string;
}

/** Returns the request as the rules will see it, or the answer if it is refused. */
export function receive(request: Request, clients: ClientSettings): Request | Answer {
  const escapedSlashes = clients.escapedSlashes.value;
  const underscoreHeaders = clients.underscoreHeaders.value;
  if (request.method === "CONNECT")
    return { status: 400, reason: "A request with the method CONNECT cannot have a path." };
  if (request.method === "QUERY" && !valuesOf(request, "content-type").some(Boolean))
    return { status: 400, reason: "A request with the method QUERY must have a Content-Type." };
  const underscored = request.headers.find(([name]) => name.includes("_"))?.[0];
  if (underscored && underscoreHeaders === "Reject")
    return {
      status: 400,
      reason: `The header ${underscored} has an underscore, and http.underscoreHeaders is Reject.`,
    };
  if (escapedSlashes === "Reject" && /%2f|%5c/i.test(request.path))
    return { status: 400, reason: "The path has an escaped slash, and http.escapedSlashes is Reject." };
  if (request.path.includes("%00")) return { status: 400, reason: "The path has an escaped null byte." };

  const headers = request.headers.filter(([name]) => underscoreHeaders === "Keep" || !name.includes("_"));
  const path = escapedSlashes === "Decode" ? request.path.replace(/%2f|%5c/gi, "/") : request.path;
  const resolved = normalizePath(path);
  return identifyClient(
    { ...request, path: clients.repeatedSlashes.value === "Merge" ? mergeSlashes(resolved) : resolved, headers },
    clients,
  );
}

/**
 * Returns the answer to a request for a protocol upgrade that is not allowed.
 * Envoy checks this once it has found a rule.
 */
export function refusedUpgrade(request: Request, { upgrades = [] }: ClientSettings): Answer | undefined {
  const [wanted] = valuesOf(request, "upgrade");
  // An Upgrade header counts only if Connection lists "upgrade".
  const isAsked = valuesOf(request, "connection").some((value) => /(^|,)\s*upgrade\s*(,|$)/i.test(value));
  // An offer to upgrade to TLS (RFC 2817) is ignored, not refused.
  if (!wanted || !isAsked || wanted.startsWith("TLS/")) return undefined;
  const allowed = ["websocket", "h2c", ...upgrades];
  if (allowed.some((protocol) => protocol.toLowerCase() === wanted.toLowerCase())) return undefined;
  return {
    status: 403,
    reason: `It asks for an upgrade to ${wanted}, which is not among the ProxyConfig's http.upgrades.`,
  };
}

/** Resolves dot segments and evens out escapes, as Envoy's `normalize_path` does. */
function normalizePath(path: string): string {
  const plain = withoutNeedlessEscapes(path)
    .replaceAll("\\", "/")
    .replace(/["<>^`{|}]/g, encodeURIComponent);
  const segments: string[] = [];
  const parts = plain.split("/").slice(1);
  for (const [index, part] of parts.entries()) {
    // Some servers take "..;x" for "..", so Envoy does too.
    const dots = /^(\.\.?)(;.*)?$/.exec(part)?.[1];
    if (dots === "..") segments.pop();
    if (!dots) segments.push(part);
    else if (index === parts.length - 1) segments.push("");
  }
  return `/${segments.join("/")}`;
}

/** Envoy's merging leaves two slashes in a path that has nothing else. */
function mergeSlashes(path: string): string {
  return /^\/\/+$/.test(path) ? "//" : path.replace(/\/+/g, "/");
}

/**
 * Merges or decodes a path's slashes for a TrafficPolicy, as the filter of xds/encode/http/slashes.ts does. Returns the
 * same request if that would uncover a dot segment.
 */
export function withSlashesChanged(request: Request, { repeated, escaped }: Slashes): Request {
  const decoded = escaped === "Decode" ? request.path.replace(/%2f|%5c/gi, "/") : request.path;
  const path = repeated === "Merge" ? decoded.replace(/\/+/g, "/") : decoded;
  // The regex finds a "." or ".." segment, with or without a path parameter.
  return /\/\.\.?(?:[/;]|$)/.test(path) ? request : { ...request, path };
}
