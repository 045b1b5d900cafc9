// What stands between a request and its rule's action, in the order in which Envoy runs it. No credential is ever tried,
// or the admin API could be used to guess them.
import type { Check, Checkpoint, IpRule } from "../ir/checkpoint.ts";
import { UNKNOWN_CLIENT } from "../ir/clients.ts";
import { keyIn } from "../ir/gateway.ts";
import { checksOf, describeOrigin, type ExternalAuth, type Origin } from "../ir/http.ts";
import { isScriptRequest } from "../ir/script-request.ts";
import { within } from "../translator/address-ranges.ts";
import { answersPreflight, nameOfBackend, tcpProxyOf } from "./outcomes.ts";
import type { Answer } from "./reception.ts";
import { valuesOf, type Request } from "./request.ts";
import type { Trace } from "./trace.ts";
import type { World } from "./world.ts";

export interface Verdict {
  /** As in "TrafficPolicy default/staff". */
  readonly source: string;
  readonly check: string;
  /** "depends" if only the proxy can tell. */
  readonly result: "passes" | "refuses" | "depends";
  /** If it refuses. */
  readonly status?: Answer["status"];
  readonly detail: string;
}

type Finding = Omit<Verdict, "source" | "check">;

const refuses = (status: Answer["status"], detail: string): Finding => ({ result: "refuses", status, detail });
const depends = (detail: string): Finding => ({ result: "depends", detail });

export function verdictsOn(world: World, trace: Trace): Verdict[] {
  const { listener, request, host, branches, answer } = trace;
  const rule = branches[0]?.rule;
  if (!rule || !host || (host.ceded && answer?.status === 421)) {
    const { ipRules = [] } = tcpProxyOf(world, trace) ?? {};
    return ipRules.map((ip) => ({ source: "TrafficPolicy", check: "ip", ...ofIp(ip, request, "closed") }));
  }
  const external = (origin: Origin, auth: readonly ExternalAuth[] = [], more = ""): Verdict[] =>
    auth.map(({ backend }) => ({
      source: describeOrigin(origin),
      check: "ExternalAuth",
      ...depends(`${nameOfBackend(world, listener.gateway, backend)} decides${more}.`),
    }));
  const ofListener = external(host.origin, host.auth, ", and its headers may change which rule matches");
  if (answersPreflight(rule, request)) return ofListener;

  const { maxRequestBytes = host.gatewayWide?.maxRequestBytes } = rule;
  const isTooLarge = !!maxRequestBytes && Number(valuesOf(request, "content-length")[0]) > maxRequestBytes;
  return [
    ...ofListener,
    ...(isTooLarge
      ? [
          {
            source: "TrafficPolicy",
            check: "maxRequestSize",
            ...refuses(413, `The body is over ${maxRequestBytes} bytes.`),
          },
        ]
      : []),
    ...checksOf(rule, host).flatMap(({ name, policy, ...use }) => {
      const checkpoint = world.ir.checkpoints.get(keyIn(listener.gateway, name));
      const findings = checkpoint ? ofCheckpoint(world, checkpoint, request, use) : {};
      return Object.entries(findings).flatMap(([check, finding]) =>
        finding ? { source: `TrafficPolicy ${policy}`, check, ...finding } : [],
      );
    }),
    ...external(rule.origin, rule.auth),
  ];
}

function ofCheckpoint(
  world: World,
  checkpoint: Checkpoint,
  request: Request,
  { rewritten = -1, httpsOnly }: Pick<Check, "rewritten" | "httpsOnly">,
): Record<string, Finding | undefined> {
  const { gateway, policy, closed, exemptPaths, ip, rateLimits, basicAuth, apiKeys, oidc, jwt, forwardAuth } =
    checkpoint;
  const isLoginPath = [oidc?.callbackPath, oidc?.logoutPath].includes(request.path);
  const under = exemptPaths.filter(
    (prefix) => !isLoginPath && request.path.startsWith(prefix) && staysWithin(request.path.slice(prefix.length)),
  );
  const exempt = under.find((prefix) => prefix.length > rewritten);
  if (exempt !== undefined) return { exemptPaths: { result: "passes", detail: `The path is under ${exempt || "/"}.` } };
  if (httpsOnly && valuesOf(request, "x-forwarded-proto")[0] === "http") {
    const detail = "Its credentials are taken only over HTTPS, and this request is not one that can be redirected.";
    return { httpsRedirect: refuses(403, detail) };
  }
  if (closed) {
    const accepted = world.statuses.TrafficPolicy.get(policy)?.ancestors[0]?.conditions.find(
      ({ type }) => type === "Accepted",
    );
    return { invalid: refuses(500, accepted?.message ?? "") };
  }

  const has = (name: string, start = ""): boolean =>
    valuesOf(request, name).some((value) => value !== "" && value.startsWith(start));
  const hasCookie = (start: string): boolean =>
    valuesOf(request, "cookie").some((line) => line.split(/; */).some((each) => each.startsWith(start)));
  const needs = (isThere: boolean, what: string, status = 401): Finding =>
    isThere
      ? depends(`The request has ${what}, which the proxy will check.`)
      : refuses(status, `The request lacks ${what}.`);
  const isScript = isScriptRequest((name) => valuesOf(request, name).join().toLowerCase());
  const limits = rateLimits?.map(
    ({ requests, seconds, header }) => `${requests} in ${seconds} s for each ${header ?? "address"}`,
  );
  return {
    rewrite:
      under.length > 0 ? depends(`${under[0] || "/"} is not exempt here, because the rule rewrites it.`) : undefined,
    ip: ip && ofIp(ip, request, 403),
    rateLimits: limits && depends(`429 past ${limits.join(", or ")}, on each proxy.`),
    basicAuth: basicAuth && needs(has("authorization", "Basic "), "a name and password"),
    apiKeys: apiKeys && needs(has(apiKeys.header.toLowerCase()), `a key in ${apiKeys.header}`),
    oidc:
      oidc &&
      (isLoginPath
        ? depends("The login answers this path itself.")
        : needs(hasCookie("Postern"), `a session from ${new URL(oidc.authorizationUrl).host}`, isScript ? 401 : 302)),
    jwt:
      jwt &&
      needs(
        (jwt.header
          ? has(jwt.header.toLowerCase())
          : valuesOf(request, "authorization").some((value) => /^bearer /i.test(value))) ||
          (!!jwt.cookie && hasCookie(`${jwt.cookie}=`)),
        `a token from ${jwt.issuer}`,
      ),
    forwardAuth: forwardAuth && depends(`${nameOfBackend(world, gateway, forwardAuth.server.backend)} decides.`),
  };
}

/** Whether what follows an exempt prefix keeps the path under it, as the checkpoint's first filter decides. */
function staysWithin(rest: string): boolean {
  const hidesDots = /%25[25]*2e|%[25]*(c[01]|u)/i.test(rest);
  return /^(\/|$)/.test(rest) && !hidesDots && !(rest.includes("..") && /[%;]/.test(rest));
}

function ofIp({ allow, deny }: IpRule, { from }: Request, status: Answer["status"]): Finding {
  if (!from) return depends("It goes by the client's address, which was not given.");
  if (within(deny, from)) return refuses(status, `${from} is in its deny list.`);
  if (allow && from === UNKNOWN_CLIENT)
    return refuses(status, "X-Forwarded-For gives no address for the client, so it is on no allow list.");
  return allow && !within(allow, from)
    ? refuses(status, `${from} is not in its allow list.`)
    : { result: "passes", detail: `${from} is allowed.` };
}
