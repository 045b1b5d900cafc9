// What one copy of a rule costs a proxy, in bytes. `test/bench/weights.bench.ts` compares these figures with Envoy.
// Envoy builds all routes anew on every edit, beside the old ones, so they cover two of everything. Where that takes more
// than 2 ms for each MiB, the weight stands for the time.
import { headerConditions } from "../../ir/header-conditions.ts";
import type { Cors, HeaderChanges, HttpMatch, HttpRule, PathChange } from "../../ir/http.ts";
import { onceEach } from "../once-each.ts";
import { KIB } from "./budget.ts";
import { patternWeight } from "./pattern-weight.ts";

export const HOST_WEIGHT = 4 * KIB;

const RULE = 5 * KIB;
/** A match on a header or a query parameter, a header to change, or an origin. */
const ENTRY = 1 * KIB;
/** One of several backends, or a mirror. */
const DESTINATION = 2 * KIB;
/** The settings of a filter. */
const FILTER = 4 * KIB;
/** The call to a policy's checkpoint. */
export const CHECK_WEIGHT = 14 * KIB;
// These are filters that Envoy builds for the rule alone, which takes it far more time than memory.
const COMPRESSOR = 20 * KIB;
const SIZE_LIMIT = 24 * KIB;
const EXTERNAL_AUTH = 128 * KIB;
/** Envoy holds each byte of text in the message that it received, in the parsed one and in what it built from that. */
const TEXT_BYTE = 10;

export const weightOfRules = onceEach((rules: readonly HttpRule[]) => total(rules, ruleWeight));

export const ruleWeight = onceEach((rule: HttpRule): number => {
  const { match, action, cors, httpsRedirect } = rule;
  const once = RULE + matchWeight(match) + actionWeight(rule) + filterWeight(rule) + TEXT_BYTE * textIn(rule);
  // A redirect is there again for a Host with a port, and a rule that does not forward for the origins that it allows.
  const times = (action.type === "redirect" ? 2 : 1) * (cors && action.type !== "forward" ? 2 : 1);
  const redirect = httpsRedirect ? RULE + matchWeight(match) + TEXT_BYTE * textIn([match, rule.responseHeaders]) : 0;
  return Math.ceil(once * times + redirect);
});

function matchWeight(match: HttpMatch): number {
  const conditions = [...headerConditions(match), ...(match.queryParams ?? [])];
  const patterns = [match.path, ...conditions].filter(({ type }) => type === "regex");
  return ENTRY * conditions.length + total(patterns, ({ value }) => patternWeight(value)) + escapeWeight(match);
}

/** A path with escapes becomes a pattern, since their digits may be in either case. */
function escapeWeight({ path }: HttpMatch): number {
  return path.type !== "regex" && path.value.includes("%") ? literalPatternWeight(path.value) : 0;
}

function literalPatternWeight(text: string): number {
  return patternWeight("x".repeat(text.length + 1));
}

function actionWeight({ action, match }: HttpRule): number {
  if (action.type === "redirect") return rewriteWeight(action.path, match);
  if (action.type !== "forward") return 0;
  const { shares, mirrors = [], retry, path } = action;
  const destinations = (shares.length > 1 ? shares.length : 0) + mirrors.length;
  return DESTINATION * destinations + (retry ? FILTER : 0) + rewriteWeight(path, match);
}

function rewriteWeight(change: PathChange | undefined, { path }: HttpMatch): number {
  if (!change) return 0;
  if (change.type === "regex") return patternWeight(change.pattern);
  return literalPatternWeight(change.type === "prefix" ? path.value : "");
}

function filterWeight(rule: HttpRule): number {
  const { requestHeaders, responseHeaders, cors, session, checks = [], auth = [] } = rule;
  const { maxRequestBytes, compression, errorPages = [] } = rule;
  return (
    ENTRY * (changesIn(requestHeaders) + changesIn(responseHeaders)) +
    total(auth, (each) => EXTERNAL_AUTH + ENTRY * (each.requestHeaders.length + each.responseHeaders.length)) +
    total(errorPages, ({ codes }) => FILTER + ENTRY * codes.length) +
    total(checks, ({ identityHeaders }) => CHECK_WEIGHT + ENTRY * identityHeaders.length) +
    (session ? FILTER : 0) +
    COMPRESSOR * (compression?.encodings.length ?? 0) +
    (maxRequestBytes === undefined ? 0 : SIZE_LIMIT) +
    (cors ? corsWeight(cors) : 0)
  );
}

function changesIn(changes: HeaderChanges | undefined): number {
  return changes ? changes.set.length + changes.add.length + changes.remove.length : 0;
}

/** An origin with a wildcard becomes a pattern. */
function corsWeight({ origins }: Cors): number {
  return (
    FILTER + total(origins, (origin) => (origin.includes("*") ? patternWeight(origin.replaceAll("*", ".+")) : ENTRY))
  );
}

/** The bytes of all the strings in a value, so that a field which is not named above is still paid for by its size. */
function textIn(value: unknown): number {
  if (typeof value === "string") return Buffer.byteLength(value);
  if (Array.isArray(value) && value.length > 4) return textInList(value);
  return value && typeof value === "object" ? total(Object.values(value), textIn) : 0;
}

/** The matches of a rule share its lists of headers, mirrors and backends. */
const textInList = onceEach((list: readonly unknown[]) => total(list, textIn));

function total<T>(items: readonly T[], amountOf: (item: T) => number): number {
  return items.reduce((sum, item) => sum + amountOf(item), 0);
}
