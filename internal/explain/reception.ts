// What Envoy does to a request before it looks for a rule, as xds/build/http/connection-manager.ts has it set up.
import { METHODS } from "node:http";
import type { Clients } from "../ir/clients.ts";
import { withoutNeedlessEscapes } from "../translator/http/matches.ts";
import { identifyClient } from "./client-address.ts";
import { valuesOf, type Request } from "./request.ts";

export interface Answer {
  /** "closed" if there is none. */
  readonly status: number | "closed";
  readonly reason: string;
}

/** Envoy's parser knows nearly the same as Node's. CONNECT takes no path. */
const KNOWN_METHODS = METHODS.filter((each) => !["CONNECT", "M-SEARCH", "QUERY"].includes(each));

export function receive(request: Request, clients: Clients): Request | Answer {
  const { escapedSlashes = "Auto", underscoreHeaders = "Drop" } = clients;
  if (!KNOWN_METHODS.includes(request.method))
    return {
      status: 400,
      reason: `Over HTTP/1.1, the proxy takes no request for a path with the method ${request.method}.`,
    };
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
  return identifyClient({ ...request, path: normalize(path), headers }, clients);
}

/** Envoy looks at this once it has found a rule. */
export function refusedUpgrade(request: Request, { upgrades = [] }: Clients): Answer | undefined {
  const [wanted] = valuesOf(request, "upgrade");
  const isAsked = valuesOf(request, "connection").some((value) => /(^|,)\s*upgrade\s*(,|$)/i.test(value));
  if (!wanted || !isAsked || wanted.startsWith("TLS/")) return undefined;
  return ["websocket", "h2c", ...upgrades].some((each) => each.toLowerCase() === wanted.toLowerCase())
    ? undefined
    : {
        status: 403,
        reason: `It asks for an upgrade to ${wanted}, which is not among the ProxyConfig's http.upgrades.`,
      };
}

function normalize(path: string): string {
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
  const resolved = `/${segments.join("/")}`;
  // Its merging leaves two slashes in a path that has nothing else.
  return /^\/\/+$/.test(resolved) ? "//" : resolved.replace(/\/+/g, "/");
}
