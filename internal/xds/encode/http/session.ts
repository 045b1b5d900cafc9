// Encodes a rule's session persistence with Envoy's stateful session filter, which keeps the address of a client's
// endpoint in a cookie or a header.
//
// The filter sits without settings in the filter chain that all listeners share (`inGroup`). `onRoute` turns it on, by
// `typed_per_filter_config`, for the routes that have session persistence.
import {
  StatefulSessionPerRouteSchema,
  StatefulSessionSchema,
} from "../../../../api/envoy/envoy/extensions/filters/http/stateful_session/v3/stateful_session_pb.ts";
import { CookieBasedSessionStateSchema } from "../../../../api/envoy/envoy/extensions/http/stateful_session/cookie/v3/cookie_pb.ts";
import { HeaderBasedSessionStateSchema } from "../../../../api/envoy/envoy/extensions/http/stateful_session/header/v3/header_pb.ts";
import type { CookieAttributes, Session } from "../../../ir/http.ts";
import { extension, pack, seconds } from "../common.ts";
import type { FilterSettings, HttpFilter } from "./filter.ts";

const FILTER = extension("envoy.filters.http.stateful_session", StatefulSessionSchema, {});

export const SESSION: HttpFilter = { inGroup: [FILTER], onRoute: ({ session }) => session && sessionSettings(session) };

function sessionSettings(session: Session): FilterSettings {
  const { type, name } = session;
  const typedConfig =
    session.type === "header"
      ? pack(HeaderBasedSessionStateSchema, { name })
      : pack(CookieBasedSessionStateSchema, {
          // With a ttl of zero, the cookie lasts until the browser closes.
          cookie: {
            name,
            path: session.path,
            ttl: seconds(Math.ceil((session.lifetimeMs ?? 0) / 1000)),
            attributes: cookieAttributes(session),
          },
        });
  const sessionState = { name: `envoy.http.stateful_session.${type}`, typedConfig };
  return {
    [FILTER.name]: pack(StatefulSessionPerRouteSchema, {
      override: { case: "statefulSession", value: { sessionState } },
    }),
  };
}

function cookieAttributes({ domain, sameSite, secure }: CookieAttributes): { name: string; value?: string }[] {
  return [
    ...(domain ? [{ name: "Domain", value: domain }] : []),
    ...(sameSite ? [{ name: "SameSite", value: sameSite }] : []),
    ...(secure ? [{ name: "Secure" }] : []),
  ];
}
