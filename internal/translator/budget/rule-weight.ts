// Estimates the weight of an HTTP rule for its namespace's budget: what the rule costs a proxy on one virtual host, in
// bytes. Envoy builds all routes anew on every edit, beside the old ones, so the figures cover two of everything. Where
// building takes more than 2 ms for each MiB, the weight stands for the time instead.
// `test/bench/weights.bench.ts` compares these figures with a real Envoy.
import { sumBy } from "es-toolkit";
import { onceEach } from "../../collection/once-each.ts";
import { headerConditions } from "../../ir/header-conditions.ts";
import type { Cors, HeaderChanges, HttpMatch, HttpRule, PathChange } from "../../ir/http.ts";
import { slashRuleBefore } from "../../ir/slash-rule.ts";
import { grpcWebRulesFor } from "../host/http/grpc-web-rules.ts";
import { KIB } from "./budget.ts";
import { patternWeight } from "./pattern-weight.ts";
import { formatWeight, scriptHeadersWeight, scriptWeight } from "./template-weight.ts";

/** The weight of a virtual host with no rules. */
export const HOST_WEIGHT = 4 * KIB;
/** The weight of one "check": a rule's call to the internal listener that enforces a TrafficPolicy's access rules. */
export const CHECK_WEIGHT = 14 * KIB;

/** A rule with a path match and one backend. */
const RULE = 5 * KIB;
/** A match on a header or a query parameter, a header to change, or a CORS origin. */
const ENTRY = 1 * KIB;
/** One of several backends, or a mirror. */
const DESTINATION = 2 * KIB;
/** A rule's own settings for one of Envoy's filters. */
const FILTER = 4 * KIB;
// These are filters that Envoy builds for the rule alone, which takes it far more time than memory.
const COMPRESSOR = 20 * KIB;
const SIZE_LIMIT = 24 * KIB;
const GRPC_WEB = 8 * KIB;
const EXTERNAL_AUTH = 128 * KIB;
/** Envoy holds each byte of text in the message that it received, in the parsed one and in what it built from that. */
const TEXT_BYTE = 10;

/** Returns the total weight of a list of rules. `onceEach` memoizes a function by its argument's identity. */
export const weightOfRules = onceEach((rules: readonly HttpRule[]) => sumBy(rules, ruleWeight));

/** Returns the weight of a rule, together with the further Envoy routes that later steps make from it. */
export const ruleWeight = onceEach((rule: HttpRule): number => {
  const { match, action, cors, httpsRedirect } = rule;
  const oneRoute = RULE + matchWeight(match) + actionWeight(rule) + filterWeight(rule) + TEXT_BYTE * textBytes(rule);

  let weight = oneRoute;
  // A redirect has a second route for a Host with a port.
  if (action.type === "redirect") weight *= 2;
  // A rule that does not forward has a second route for the origins that its CORS filter allows.
  if (cors && action.type !== "forward") weight *= 2;
  // A redirect to HTTPS is a route of its own, just before the rule.
  if (httpsRedirect)
    weight += RULE + FILTER + matchWeight(match) + TEXT_BYTE * textBytes([match, rule.responseHeaders]);
  // Upgrades, such as WebSockets, to a backend that speaks HTTP/2 have a route of their own.
  if (action.type === "forward" && action.shares.some(({ upgrades }) => upgrades))
    weight += oneRoute + FILTER + DESTINATION * action.shares.length;
  if (match.grpc) weight += sumBy(grpcWebRulesFor(rule), ruleWeight);
  // A setting for slashes in the path may need one more route before the rule.
  const slashRule = slashRuleBefore(rule);
  if (slashRule) weight += FILTER + ruleWeight(slashRule);
  return Math.ceil(weight);
});

function matchWeight(match: HttpMatch): number {
  const { path } = match;
  const conditions = [...headerConditions(match), ...(match.queryParams ?? [])];
  const patterns = [path, ...conditions].filter(({ type }) => type === "regex");
  // A literal path with escapes becomes a regular expression, since their hex digits may be in either case.
  const ofEscapes = path.type !== "regex" && path.value.includes("%") ? literalPatternWeight(path.value) : 0;
  return ENTRY * conditions.length + sumBy(patterns, ({ value }) => patternWeight(value)) + ofEscapes;
}

/** Returns the weight of a regular expression that matches about this text. */
function literalPatternWeight(text: string): number {
  return patternWeight("x".repeat(text.length + 1));
}

function actionWeight({ action, match }: HttpRule): number {
  // Only one of a redirect's two routes has a filter.
  if (action.type === "redirect") return FILTER / 2 + rewriteWeight(action.path, match);
  if (action.type !== "forward") return 0;
  const { shares, mirrors = [], retry, path, backendHost } = action;
  const ofBackends = shares.length > 1 ? DESTINATION * shares.length : 0;
  // Each mirror is also named in a header.
  const ofMirrors = (DESTINATION + ENTRY) * mirrors.length;
  const ofRetries = retry.isDefault ? 0 : FILTER;
  const ofHost = backendHost ? ENTRY + formatWeight(backendHost) : 0;
  return ofBackends + ofMirrors + ofRetries + ofHost + rewriteWeight(path, match);
}

/** Returns the weight of a path rewrite. Every kind is weighed as a regular expression. */
function rewriteWeight(change: PathChange | undefined, { path }: HttpMatch): number {
  if (!change) return 0;
  if (change.type === "regex") return patternWeight(change.pattern);
  return literalPatternWeight(change.type === "prefix" ? path.value : "");
}

function filterWeight(rule: HttpRule): number {
  const { requestHeaders, responseHeaders, cors, session, checks = [], auth = [] } = rule;
  const { maxRequestBytes, compression, errorPages = [] } = rule;
  let weight = changesWeight(requestHeaders) + changesWeight(responseHeaders) + responseScriptsWeight(rule);
  for (const filter of auth)
    weight += EXTERNAL_AUTH + ENTRY * (filter.requestHeaders.length + filter.responseHeaders.length);
  for (const { codes, headers } of errorPages) weight += FILTER + ENTRY * codes.length + scriptHeadersWeight(headers);
  for (const { identityHeaders } of checks) weight += CHECK_WEIGHT + ENTRY * identityHeaders.length;
  if (session) weight += FILTER;
  if (cors) weight += corsWeight(cors);
  // Both also need the filter that repairs the response's headers.
  if (session || cors) weight += FILTER;
  if (rule.match.grpcWeb) weight += GRPC_WEB;
  if (compression) weight += COMPRESSOR * compression.encodings.length;
  if (maxRequestBytes !== undefined) weight += SIZE_LIMIT;
  return weight;
}

function changesWeight(changes: HeaderChanges | undefined): number {
  if (!changes) return 0;
  const headers = [...changes.set, ...changes.add];
  return ENTRY * (headers.length + changes.remove.length) + sumBy(headers, ({ template }) => formatWeight(template));
}

/** Returns the weight of the settings that scripts carry out on a response. */
function responseScriptsWeight({ corsHeaders, responseRewrites, successHeaders, hsts, action }: HttpRule): number {
  let weight = hsts ? ENTRY : 0;
  if (corsHeaders) weight += FILTER + ENTRY * (corsHeaders.origins.length + Object.keys(corsHeaders.headers).length);
  if (responseRewrites ?? successHeaders) weight += FILTER + scriptHeadersWeight(successHeaders);
  const { location = [], cookieDomain = [], cookiePath = [] } = responseRewrites ?? {};
  weight += scriptWeight([...location, ...cookieDomain, ...cookiePath].map(({ to }) => to));
  // A redirect's filter is weighed with its action.
  if (action.type === "respond" && action.dropsTrailingSlash) weight += FILTER;
  return weight;
}

function corsWeight({ origins }: Cors): number {
  // An origin with a wildcard becomes a regular expression.
  const originWeight = (origin: string): number =>
    origin.includes("*") ? patternWeight(origin.replaceAll("*", ".+")) : ENTRY;
  return FILTER + sumBy(origins, originWeight);
}

/** Fields of a weighted backend, an auth server and a check that repeat part of a name, and are never sent to Envoy. */
const UNWEIGHED_FIELDS = new Set(["baseName", "object", "policyNamespace"]);

/**
 * Returns the bytes of all the strings in a value,
 * so that a field which is not weighed above is still paid for by its size.
 */
function textBytes(value: unknown): number {
  if (typeof value === "string") return Buffer.byteLength(value);
  if (Array.isArray(value)) return value.length > 4 ? textBytesOfList(value) : sumBy(value, textBytes);
  if (!value || typeof value !== "object") return 0;
  // An object with a namespace is a rule's `origin`. It is sent as "namespace/name", which takes one more byte.
  let bytes = "namespace" in value ? 1 : 0;
  for (const name in value) if (!UNWEIGHED_FIELDS.has(name)) bytes += textBytes(value[name as keyof typeof value]);
  return bytes;
}

/**
 * `textBytes` for a long list, memoized. Each match of a route rule becomes a rule here, and all of those share the
 * same lists of headers, mirrors and backends.
 */
const textBytesOfList = onceEach((list: readonly unknown[]) => sumBy(list, textBytes));
