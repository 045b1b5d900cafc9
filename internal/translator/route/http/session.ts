// Translates session persistence, which keeps a client on one endpoint by a cookie or a header. It may come from a
// rule's or an XBackendTrafficPolicy's `sessionPersistence`, or from a TrafficPolicy's `cookieAffinity`.
import type { HTTPRouteSessionPersistence } from "../../../../api/gateway/types.ts";
import type { CookieAttributes, Session } from "../../../ir/http.ts";
import type { Field } from "../../../object/field.ts";
import { Problem, unsupported } from "../../../object/problem.ts";
import { milliseconds } from "../../values/duration.ts";
import { fingerprint } from "../../values/fingerprint.ts";
import { FRAMING, TOKEN } from "./header-changes.ts";

/** Matches a path of printable ASCII without a semicolon, which would end the cookie's attribute. */
const COOKIE_PATH = /^\/[!-:<-~]*$/;

/**
 * Translates the `sessionPersistence` under the field `owner`, or returns why it cannot be served. `identity` names the
 * rule or policy that has it. A cookie with no name is given one from a hash of that.
 */
export function translateSession(
  { cookie, header, absoluteTimeout }: HTTPRouteSessionPersistence,
  owner: Field,
  identity: string,
): Session | Problem {
  const field = owner.child("sessionPersistence");
  const timeoutField = field.child("absoluteTimeout");
  // Envoy has one setting for both the session's lifetime and the cookie's Max-Age, so a cookie that lasts for the
  // browser's session cannot have a timeout.
  if (absoluteTimeout && cookie?.lifetimeType !== "Permanent")
    return unsupported(timeoutField, `${timeoutField} without a Permanent cookie`);
  if (absoluteTimeout && !milliseconds(absoluteTimeout))
    return unsupported(timeoutField, `${timeoutField} of zero`, "Give a longer one.");
  const name = header?.name ?? cookie?.name ?? defaultSessionName(identity);
  const { path = "/" } = cookie ?? {};
  const isUsableName = TOKEN.test(name) && name.toLowerCase() !== "host" && !FRAMING.test(name);
  if (!isUsableName || !COOKIE_PATH.test(path)) {
    return new Problem(
      field,
      "UnsupportedValue",
      `${field} has a name or a path that cannot be sent in a header. Correct it.`,
    );
  }
  if (header && name.includes("_"))
    return unsupported(
      field.child("header", "name"),
      `An underscore in ${field}.header.name`,
      "Such headers are dropped, so use a hyphen.",
    );
  return header ? { type: "header", name } : { type: "cookie", name, path, lifetimeMs: milliseconds(absoluteTimeout) };
}

/** A TrafficPolicy's `cookieAffinity`, translated. */
export interface AffinityCookie extends CookieAttributes {
  readonly name?: string;
  readonly path?: string;
}

/** Returns the session for a TrafficPolicy's `cookieAffinity` on the rule that `identity` names. */
export function affinitySession({ name, path = "/", ...attributes }: AffinityCookie, identity: string): Session {
  return { type: "cookie", name: name ?? defaultSessionName(identity), path, ...attributes };
}

/** Returns the name of a session cookie that the user has not named. */
export function defaultSessionName(identity: string): string {
  return `session-${fingerprint(identity)}`;
}
