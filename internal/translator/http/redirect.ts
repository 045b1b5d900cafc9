import type { HTTPRouteRequestRedirect } from "../../../api/gateway/types.ts";
import type { HttpRule, Redirect, ValueMatch } from "../../ir/http.ts";
import { Problem } from "../conditions.ts";
import type { Place } from "../listeners.ts";
import { translateRewrite } from "./rewrite.ts";

const WELL_KNOWN_PORTS = { http: 80, https: 443 };

export function translateRedirect(filter: HTTPRouteRequestRedirect, field: string): Redirect | Problem {
  const rewrite = translateRewrite(filter, field);
  if (rewrite instanceof Problem) return rewrite;
  return { type: "redirect", status: filter.statusCode, scheme: filter.scheme, port: filter.port, ...rewrite };
}

/** Settles a redirect's port, which by the spec depends on the listener that took the request. */
export function redirectsFrom(listener: Place, rule: HttpRule, redirect: Redirect): HttpRule[] {
  const listenerScheme = listener.protocol === "HTTPS" ? "https" : "http";
  const wellKnown = WELL_KNOWN_PORTS[redirect.scheme ?? listenerScheme];
  const port = redirect.port ?? (redirect.scheme ? wellKnown : listener.port);
  const withPort = { ...rule, action: { ...redirect, port } };
  if (port !== wellKnown) return [withPort];

  // A well-known port is left out of Location, except where that would keep the port of the Host header.
  const withoutPort = { ...rule, action: { ...redirect, port: undefined } };
  if (redirect.hostname) return [withoutPort];
  const hostHasPort: ValueMatch = { name: ":authority", type: "regex", value: ".*:[0-9]+" };
  return [
    { ...withPort, match: { ...rule.match, headers: [...(rule.match.headers ?? []), hostHasPort] } },
    withoutPort,
  ];
}
