// Finds for `postern diff` the settings that change, other than where a request goes and its access rules: timeouts,
// retries, headers, TLS and so on. It compares whole parts of the IR and lists only the fields to leave out, so that a
// new field is never missed. The IR is the translator's output. A trace is one request's path through it, and has a
// branch for the rule that takes the request, or several if the rule's backends have filters of their own. `fresh` is
// always the new version.
import type { Backend } from "../../ir/backend.ts";
import type { ListenerTls } from "../../ir/gateway.ts";
import { describeOrigin, type Header, type HeaderChanges, type HttpRule, type WeightedBackend } from "../../ir/http.ts";
import { printedBackend, printedRule, withoutDefaults } from "../../ir/printed.ts";
import { formatTemplate } from "../../ir/template.ts";
import { compareText } from "../../table/resources.ts";
import { fallbackOf } from "../explain/fallback.ts";
import { tlsFor } from "../explain/handshake.ts";
import { describeTarget, tcpProxyOf } from "../explain/outcomes.ts";
import type { Trace } from "../explain/trace.ts";
import { valuesIn } from "../snapshot.ts";
import { describeDifference, differences } from "./fields.ts";
import type { BeforeAndAfter, DiffSide } from "./side.ts";

/** One setting that differs, as in "timeoutMs: 5000 -> none". */
export interface SettingChange {
  /** What has the setting: a Gateway, a listener, a rule, a backend or a Secret. */
  readonly of: string;
  readonly change: string;
  /** Set if it is about a rule's rewrite of the host or the path. */
  readonly isRewrite?: boolean;
}

function compare<T>(of: string, [before, after]: BeforeAndAfter<T>): SettingChange[] {
  return differences(before, after).map((difference) => ({ of, change: describeDifference(difference) }));
}

/** Compares the Gateways, ports, backends and certificates that both sides have. That takes no request. */
export function resourceSettingChanges([before, after]: BeforeAndAfter<DiffSide>): SettingChange[] {
  const oldIr = before.snapshot.ir;
  const newIr = after.snapshot.ir;
  const ofGateways = [...newIr.gateways.entries()].flatMap(([key, fresh]) => {
    const old = oldIr.gateways.get(key);
    const settingsOf = ({ className, labels, annotations, requested, config }: typeof fresh): object => ({
      className,
      labels,
      annotations,
      requested,
      ...config,
    });
    return old ? compare(`Gateway ${key}`, [settingsOf(old), settingsOf(fresh)]) : [];
  });
  const ofPorts = [...newIr.listeners.entries()].flatMap(([key, fresh]) => {
    const old = oldIr.listeners.get(key);
    const settingsOf = ({ tracing }: typeof fresh): object => ({ tracing: { ...tracing, origin: undefined } });
    return old ? compare(`Gateway ${fresh.gateway}`, [settingsOf(old), settingsOf(fresh)]) : [];
  });
  const ofBackends = [...newIr.backends.entries()].flatMap(([key, fresh]) =>
    backendChanges(oldIr.backends.get(key), fresh),
  );
  const oldChains = new Map(valuesIn(oldIr.certificates).map(({ secret, chain }) => [secret, chain]));
  const ofSecrets = valuesIn(newIr.certificates).flatMap(({ secret, chain }) => {
    const isMadeUp = before.assumedSecrets.has(secret) && after.assumedSecrets.has(secret);
    return !isMadeUp && (oldChains.get(secret) ?? chain) !== chain
      ? { of: `Secret ${secret}`, change: "its certificate changes" }
      : [];
  });
  return [...ofGateways, ...ofPorts, ...ofBackends, ...ofSecrets];
}

function backendChanges(old: Backend | undefined, fresh: Backend): SettingChange[] {
  if (!old || describeTarget(old.target) !== describeTarget(fresh.target)) return [];
  // `name` is internal. `leavesRetries` only says that the rules set the retries, and those are compared on the rules.
  const settingsOf = ({ name: _, leavesRetries: _retries, ...rest }: Backend): object => printedBackend(rest);
  return compare(describeTarget(fresh.target), [settingsOf(old), settingsOf(fresh)]);
}

/** Compares the TLS of the filter chains that a connection reaches on the two sides. `site` names the hosts that it is for. */
export function tlsSettingChanges([before, after]: BeforeAndAfter<Trace | undefined>, site: string): SettingChange[] {
  // A chain with no `serverName` has no TLS, and a "closed" one belongs to a listener that cannot be served.
  if (
    !before?.chain?.serverName ||
    !after?.chain?.serverName ||
    [before, after].some(({ chain }) => chain?.type === "closed")
  )
    return [];
  const tlsOf = ({ listener, chain, request }: Trace): ListenerTls | undefined =>
    tlsFor(listener, chain, request.server);
  function settingsOf(trace: Trace): object {
    const tls = tlsOf(trace);
    const validation = tls?.clientValidation;
    // Any other validation is compared as an access rule.
    const isOptional = validation && !validation.required && !validation.isForAccessRule;
    return {
      terminatesTls: !!tls,
      certificates: tls?.certificates.map(({ secret }) => secret),
      optionalClientCA: isOptional ? validation.bundle : undefined,
    };
  }
  const isOfListener =
    [before, after].every((trace) => tlsOf(trace) === trace.chain?.tls) && !!after.chain.tls === !!before.chain.tls;
  return compare(isOfListener ? describeOrigin(after.chain.origin) : site, [settingsOf(before), settingsOf(after)]);
}

/**
 * Compares the rules, and their backends, that take one request on the two sides. `of` names the rule. `isRerouted`
 * leaves out the rewrite, which the request's new routing already shows.
 */
export function ruleSettingChanges(
  sides: BeforeAndAfter<DiffSide>,
  traces: BeforeAndAfter<Trace>,
  of: string,
  isRerouted: boolean,
): SettingChange[] {
  const { gateway } = traces[0].listener;
  const [oldBranches, newBranches] = [branchSettingsOf(sides[0], traces[0]), branchSettingsOf(sides[1], traces[1])];
  const backendsOf = (side: DiffSide, { shares }: BranchSettings): Backend[] =>
    shares.flatMap(({ backend = "" }) => side.backend(gateway, backend) ?? []);
  return oldBranches.flatMap((old) =>
    newBranches.flatMap((fresh) => {
      const [oldBackends, newBackends] = [backendsOf(sides[0], old), backendsOf(sides[1], fresh)];
      const shared = newBackends.filter(({ target }) =>
        oldBackends.some((oldBackend) => describeTarget(oldBackend.target) === describeTarget(target)),
      );
      // Where backends have filters of their own, each is compared only with itself.
      const hasSeveralBranches = oldBranches.length + newBranches.length > 2;
      if (old.type !== fresh.type || (hasSeveralBranches && shared.length === 0)) return [];
      const rewriteChanges = isRerouted ? [] : compare(of, [old.rewrite, fresh.rewrite]);
      return [
        ...compare(of, [old.settings, fresh.settings]),
        ...rewriteChanges.map((change) => ({ ...change, isRewrite: true })),
        ...shared.flatMap((backend) => oldBackends.flatMap((oldBackend) => backendChanges(oldBackend, backend))),
      ];
    }),
  );
}

/** The settings of one branch of a trace, or of a TCP proxy. `type` is that of the rule's action. */
interface BranchSettings {
  readonly type: string;
  readonly shares: readonly WeightedBackend[];
  readonly settings: object;
  readonly rewrite?: object;
}

function branchSettingsOf(side: DiffSide, trace: Trace): BranchSettings[] {
  const { gateway } = trace.listener;
  const proxy = trace.chain?.type === "tcp" && tcpProxyOf(side.snapshot, trace);
  if (proxy) {
    // `ipRules` are compared as access rules, and `shares` (the weighted backends) as routing.
    const { name: _, origin: _origin, ipRules: _ip, accessLog: _log, shares, ...settings } = withoutDefaults(proxy);
    return [{ type: "tcp", shares, settings }];
  }
  return trace.branches.map(({ rule }) => {
    const { action } = rule;
    // `gatewayWide` has the settings of policies on the whole Gateway. The rule holds only how it differs from those.
    const ofRule = {
      ...trace.host?.gatewayWide,
      ...printedRule(rule),
      ...byMeaning({ ...trace.host?.gatewayWide, ...rule }),
    };
    const {
      type,
      shares = [],
      path,
      hostname,
      backendHost,
      ...ofAction
    } = { shares: undefined, path: undefined, hostname: undefined, backendHost: undefined, ...withoutDefaults(action) };
    // The rules that Postern adds to redirect or refuse a request have the Gateway's settings, and not the route's.
    const isAdded = rule.match.insecure || (action.type === "respond" && action.why === "ambiguous-path");
    const ignored = isAdded ? [...IGNORED_FIELDS, "maxRequestBytes", "compression"] : IGNORED_FIELDS;
    const settings = Object.entries({ ...ofRule, ...ofAction }).filter(([name]) => !ignored.includes(name));
    // The settings are the rule's fields and its action's, but for the backends and the rewrite,
    // which are compared apart.
    const slashes = rule.slashes && { ...rule.slashes, paths: undefined };
    // With one branch, its ExternalAuth filters are compared as access rules instead.
    const auth = trace.branches.length > 1 ? rule.auth : undefined;
    return {
      type,
      shares,
      settings: side.withBackendsDescribed(gateway, {
        ...Object.fromEntries(settings),
        auth,
        slashes,
        fallback: fallbackOf(side.snapshot.table, rule),
      }),
      rewrite: { rewrite: { hostname: hostname ?? (backendHost && formatTemplate(backendHost)), path } },
    };
  });
}

/** Returns the settings that can be written in several ways, each in one of those. */
function byMeaning({ requestHeaders, responseHeaders, maxRequestBytes, errorPages }: HttpRule): Partial<HttpRule> {
  return {
    requestHeaders: requestHeaders && sortedByName(requestHeaders),
    responseHeaders: responseHeaders && sortedByName(responseHeaders),
    // Zero only undoes the Gateway's limit.
    maxRequestBytes: maxRequestBytes || undefined,
    errorPages: errorPages?.map(({ behindChecks: _, ...page }) => page),
  };
}

function sortedByName({ set, add, remove }: HeaderChanges): HeaderChanges {
  const byName = (a: Header, b: Header): number => compareText(a.name.toLowerCase(), b.name.toLowerCase());
  return { set: set.toSorted(byName), add: add.toSorted(byName), remove: remove.toSorted(compareText) };
}

/**
 * The fields of a rule that show in a request's routing or in its access rules, or that change nothing by themselves.
 */
const IGNORED_FIELDS = [
  "origin",
  "action",
  "match",
  "ranksAs",
  "readAs",
  "hsts", // It is among the response's headers wherever it is sent.
  "location",
  "policies",
  "checks",
  "lifted", // The printed name of `skippedChecks`.
  "httpsRedirect",
  "status",
  "scheme",
  "port",
  "why",
];
