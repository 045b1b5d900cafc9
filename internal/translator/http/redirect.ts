import type { HTTPRouteRequestRedirect } from "../../../api/gateway/types.ts";
import type { Redirect } from "../../ir/http.ts";
import { Problem } from "../conditions.ts";
import type { ParentListener } from "../listeners.ts";
import { translateRewrite } from "./rewrite.ts";

const WELL_KNOWN_PORTS = { http: 80, https: 443 };

export function translateRedirect(filter: HTTPRouteRequestRedirect, field: string): Redirect | Problem {
  const rewrite = translateRewrite(filter, field);
  if (rewrite instanceof Problem) return rewrite;
  return { type: "redirect", status: filter.statusCode, scheme: filter.scheme, port: filter.port, ...rewrite };
}

/** Settles a redirect's port, which by the spec depends on the listener that took the request. */
export function redirectFrom(listener: ParentListener, redirect: Redirect): Redirect {
  const listenerScheme = listener.protocol === "HTTPS" ? "https" : "http";
  const wellKnown = WELL_KNOWN_PORTS[redirect.scheme ?? listenerScheme];
  const port = redirect.port ?? (redirect.scheme ? wellKnown : listener.port);
  // A well-known port is left out of Location, unless leaving it out would keep another from the Host header.
  const hostHasPort = !redirect.hostname && listener.port !== WELL_KNOWN_PORTS[listenerScheme];
  return { ...redirect, port: port === wellKnown && !hostHasPort ? undefined : port };
}
