// The table with which `postern explain` says what each kind of access rule does with a request. It looks only at
// whether a credential is present. None is ever tried, or the admin API could be used to guess them. An access rule is
// a field of a TrafficPolicy, such as `ip` or `jwt`. A request's `from` is the client's address.
import {
  type AccessRuleKind,
  type AccessRuleTypes,
  type IpRule,
  keyOfLimit,
  type RateLimit,
} from "../../ir/access-rules.ts";
import { UNKNOWN_CLIENT } from "../../ir/clients.ts";
import { isScriptRequest } from "../../ir/script-request.ts";
import { within } from "../../translator/values/address-ranges.ts";
import type { Answer } from "./reception.ts";
import { hostnameOf, type Request, valuesOf } from "./request.ts";

/** What one check does with a request. */
export interface CheckOutcome {
  /** It is "depends" if only the proxy can tell. */
  readonly result: "passes" | "refuses" | "depends";
  /** The answer to the client, if the check refuses. */
  readonly status?: Answer["status"];
  /** A whole sentence that says why. */
  readonly detail: string;
}

export const passes = (detail: string): CheckOutcome => ({ result: "passes", detail });
export const refuses = (status: Answer["status"], detail: string): CheckOutcome => ({
  result: "refuses",
  status,
  detail,
});
export const depends = (detail: string): CheckOutcome => ({ result: "depends", detail });

/**
 * Says what one rule does with a request. It must agree with what the rule's filters do in Envoy. `describeBackend`
 * gives a backend's name as users know it.
 */
type AccessRuleExplainer<Rule> = (
  rule: Rule,
  request: Request,
  describeBackend: (name: string) => string,
) => CheckOutcome;

/** The explainer of each kind. */
export const ACCESS_RULE_EXPLAINERS: {
  readonly [Kind in AccessRuleKind]: AccessRuleExplainer<AccessRuleTypes[Kind]>;
} = {
  clientCertificate({ optional, subjectPattern }, request) {
    const { scheme, server } = request;
    if (scheme !== "https") return refuses(403, "It needs a client certificate, and so HTTPS.");
    if (hostnameOf(request) !== server)
      return refuses(
        421,
        `The connection was made for ${server}, and its client certificate counts for no other host.`,
      );
    const subject = subjectPattern ? " and have a subject that matches" : "";
    return depends(
      `The client's certificate for ${server} must be valid${subject}${optional ? ", if it shows one" : ""}.`,
    );
  },

  ip: (rule, request) => explainIpRule(rule, request, 403),

  rateLimits(all, { from }) {
    const limits = all.filter(({ exempt }) => !(from && exempt && within(exempt, from)));
    if (limits.length === 0) return passes(`${from} is exempt.`);
    return depends(`${describeLimits(limits)}.`);
  },

  basicAuth: (_, request) => needsCredential(hasHeader(request, "authorization", "Basic "), "a name and password"),

  apiKeys: ({ header }, request) => needsCredential(hasHeader(request, header), `a key in ${header}`),

  oidc({ callbackPath, logoutPath, authorizationUrl }, request) {
    if ([callbackPath, logoutPath].includes(request.path)) return depends("The login answers this path itself.");
    // A script in a page cannot follow a redirect to the provider.
    const isScript = isScriptRequest((name) => valuesOf(request, name).join().toLowerCase());
    const session = `a session from ${new URL(authorizationUrl).host}`;
    // The names of the OIDC session cookies begin with "Postern".
    return needsCredential(hasCookie(request, "Postern"), session, isScript ? 401 : 302);
  },

  jwt({ header, cookie, issuer }, request) {
    const isInHeader = header
      ? hasHeader(request, header)
      : valuesOf(request, "authorization").some((value) => /^bearer /i.test(value));
    const isInCookie = !!cookie && hasCookie(request, `${cookie}=`);
    return needsCredential(isInHeader || isInCookie, `a token from ${issuer}`);
  },

  forwardAuth: ({ server }, _, describeBackend) => depends(`${describeBackend(server.backend)} decides.`),
};

/** `status` is what a refused client gets: 403 over HTTP, and a closed connection over TCP. */
export function explainIpRule({ allow, deny }: IpRule, { from }: Request, status: Answer["status"]): CheckOutcome {
  if (!from) return depends("It goes by the client's address, which was not given.");
  if (within(deny, from)) return refuses(status, `${from} is in its deny list.`);
  if (allow && from === UNKNOWN_CLIENT)
    return refuses(status, "X-Forwarded-For gives no address for the client, so it is on no allow list.");
  if (allow && !within(allow, from)) return refuses(status, `${from} is not in its allow list.`);
  return passes(`${from} is allowed.`);
}

function needsCredential(isPresent: boolean, credential: string, status = 401): CheckOutcome {
  return isPresent
    ? depends(`The request has ${credential}, which the proxy will check.`)
    : refuses(status, `The request lacks ${credential}.`);
}

function hasHeader(request: Request, name: string, valuePrefix = ""): boolean {
  return valuesOf(request, name.toLowerCase()).some((value) => value !== "" && value.startsWith(valuePrefix));
}

/** Whether some NAME=VALUE in the request's Cookie header begins with `prefix`. */
function hasCookie(request: Request, prefix: string): boolean {
  return valuesOf(request, "cookie").some((line) => line.split(/; */).some((cookie) => cookie.startsWith(prefix)));
}

/** Returns text such as "429 past 10 in 1 s for each address, on each proxy". */
export function describeLimits(limits: readonly RateLimit[]): string {
  const texts = limits.map((limit, index) => {
    const { requests, seconds, burst, shared } = limit;
    const rate = `${requests} in ${seconds} s for each ${keyOfLimit(limit) ?? "address"}`;
    // Limits in a row that are counted alike say so once.
    const next = limits[index + 1];
    const where = shared ? ", on all proxies together" : ", on each proxy";
    return `${rate}${burst ? `, and ${burst} at once` : ""}${next && next.shared === shared ? "" : where}`;
  });
  return `${limits[0]?.status ?? 429} past ${texts.join(", or ")}`;
}
