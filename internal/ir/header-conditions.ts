// Lists the conditions that a rule's match puts on a request's headers. The xDS encoder, the per-namespace memory
// budget and `postern explain` all use this list, so they agree on what a match means, above all for CORS preflights.
import type { HttpMatch, ValueMatch } from "./http.ts";

/**
 * Matches the headers whose values a CORS preflight carries. For any other header, the preflight only lists the name,
 * in Access-Control-Request-Headers.
 */
const IN_PREFLIGHT = /^(host|origin|referer|user-agent|x-forwarded-.*)$/;

/**
 * Returns all that a match asks of a request's headers, with the method as `:method`. `match.preflight` marks a match
 * for the preflights of the requests that it describes, and `match.also` has the conditions that Postern added.
 */
export function headerConditions(match: HttpMatch): readonly ValueMatch[] {
  const conditions = match.preflight ? preflightConditions(match) : requestConditions(match);
  return match.also ? [...conditions, ...match.also] : conditions;
}

function requestConditions({ method, headers = [] }: HttpMatch): readonly ValueMatch[] {
  return method ? [{ name: ":method", type: "exact", value: method }, ...headers] : headers;
}

/** A preflight is an OPTIONS request that announces the method and the headers of the request to come. */
function preflightConditions({ method, headers = [] }: HttpMatch): ValueMatch[] {
  return [
    { name: ":method", type: "exact", value: "OPTIONS" },
    { name: "origin", type: "regex", value: ".+" },
    { name: "access-control-request-method", type: "regex", value: method ?? ".+" },
    ...headers.map((header) => (IN_PREFLIGHT.test(header.name) ? header : announces(header.name))),
  ];
}

/** Returns the condition that the comma-separated Access-Control-Request-Headers lists this header, in any case. */
function announces(headerName: string): ValueMatch {
  return {
    name: "access-control-request-headers",
    type: "regex",
    value: String.raw`(?i)(.*,)?\s*\Q${headerName}\E\s*(,.*)?`,
  };
}
