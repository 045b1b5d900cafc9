// Translates the RequestRedirect filter. This takes two steps, since the port in Location depends on the listener: the
// filter is translated once with its route, and its port is filled in for each virtual host that the rule ends up on.
import type { HttpRule, Redirect, ValueMatch } from "../../../ir/http.ts";
import { Problem } from "../../../object/problem.ts";
import type { ListenerRef } from "../../gateway/listeners.ts";
import type { RouteFilter } from "./filter.ts";
import { translateRewrite } from "./rewrite.ts";

/** The first step, which translates the filter and leaves its port as it is written. */
export const REQUEST_REDIRECT: RouteFilter<"requestRedirect"> = {
  name: "requestRedirect",
  translate(spec, { field, rule }) {
    const rewrite = translateRewrite(spec, field.child("requestRedirect"));
    if (rewrite instanceof Problem) {
      rule.refuse(rewrite);
      // This clears any redirect that a backendRef inherited from its rule, as a valid one would replace it.
      return { redirect: undefined };
    }
    return {
      redirect: { type: "redirect", status: spec.statusCode, scheme: spec.scheme, port: spec.port, ...rewrite },
    };
  },
};

const WELL_KNOWN_PORTS = { http: 80, https: 443 };

const HOST_HAS_PORT: ValueMatch = { name: ":authority", type: "regex", value: ".*:[0-9]+" };

/**
 * Returns the rules that carry out a redirect on one listener. As the Gateway API says, the port is the filter's, or
 * else that of the filter's scheme, or else the listener's, and Location leaves it out if it is the scheme's default.
 */
export function redirectRulesFor(listener: ListenerRef, rule: HttpRule, redirect: Redirect): HttpRule[] {
  const listenerScheme = listener.protocol === "HTTPS" ? "https" : "http";
  const wellKnownPort = WELL_KNOWN_PORTS[redirect.scheme ?? listenerScheme];
  const port = redirect.port ?? (redirect.scheme ? wellKnownPort : listener.port);
  if (port !== wellKnownPort) return [{ ...rule, action: { ...redirect, port } }];

  const withoutPort = { ...rule, action: { ...redirect, port: undefined } };
  if (redirect.hostname) return [withoutPort];
  // Envoy copies a port in the request's Host into Location unless the redirect sets another. So such requests get a
  // rule of their own that sets the default port, and `isPortImplied` has a filter strip that from Location.
  const forHostWithPort = {
    ...rule,
    action: { ...redirect, port, isPortImplied: true },
    match: { ...rule.match, headers: [...(rule.match.headers ?? []), HOST_HAS_PORT] },
  };
  return [forHostWithPort, withoutPort];
}
