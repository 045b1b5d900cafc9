// Defines the TrafficPolicy settings that shape HTTP requests and responses, such as compression and header changes.
// Each field of api/v1alpha1/traffic-policy/http.ts has one entry, and definition.ts says what an entry holds. In
// short, `translate` checks the value, `whenBroken` says whether routes go on without an invalid one, `merge` combines
// it with the value inherited from a less specific ("wider") policy, and the `on...` members set fields of the IR.
import type { CLOSING_HTTP_FIELDS, HTTP_FIELDS } from "../../../../../api/v1alpha1/traffic-policy/http.ts";
import type { HeaderChanges, HttpRule, HttpsRedirect, PathChange, Respond } from "../../../../ir/http.ts";
import type { Compression, ErrorPage } from "../../../../ir/shaping.ts";
import { invalid, Problem } from "../../../../object/problem.ts";
import { groupCount, regexFault } from "../../../regex/regex.ts";
import { combineHeaderChanges } from "../../../route/http/header-changes.ts";
import { PATH } from "../../../route/http/matches.ts";
import { OWN_PATTERN } from "../../../route/http/own-pattern.ts";
import { parseTemplate, parseTemplatedHeaders } from "../../../values/template.ts";
import { translateHeaders } from "./headers.ts";
import { translateCorsHeaders, translateHsts, translateResponseRewrites } from "./responses.ts";
import { slashesFor } from "../../../route/http/slashes.ts";
import { fetchFrom, type SettingContext, type Spec } from "../references.ts";
import { defineSetting, mergeByField, type SettingTable } from "./definition.ts";

export const HTTP_SETTINGS = {
  maxRequestSize: defineSetting({
    translate: translateSize,
    whenBroken: "leaveOut",
    onGatewayOrRule: { maxRequestBytes: (bytes) => bytes },
  }),
  compression: defineSetting({
    translate: translateCompression,
    whenBroken: "leaveOut",
    onGatewayOrRule: { compression: (compression) => compression },
  }),
  rewrite: defineSetting({
    translate: translateRegexRewrite,
    whenBroken: "failClosed",
    onForward: { path: (change) => change },
  }),
  slashes: defineSetting({
    translate: (spec: Spec<"slashes">) => spec,
    whenBroken: "leaveOut",
    merge: mergeByField,
    onRule: { slashes: (slashes, rule) => slashesFor(rule, slashes) },
  }),
  // It replaces a rule's whole action, in route/http/branches.ts.
  respond: defineSetting({ translate: translateRespond, whenBroken: "failClosed" }),
  errorPages: defineSetting({
    translate: translateErrorPages,
    whenBroken: "leaveOut",
    // The more specific policy's pages replace the inherited ones. They are marked if an ExternalAuth filter or another
    // namespace's access rules come first, since a request that those refuse must not reach a page's server.
    merge: (_, pages, { isBehindOthersChecks }) =>
      isBehindOthersChecks ? pages.map((page) => ({ ...page, behindChecks: true })) : pages,
    onGatewayOrRule: { errorPages: errorPagesFor },
  }),
  httpsRedirect: defineSetting({
    translate: translateHttpsRedirect,
    whenBroken: "leaveOut",
    // A redirect that keeps a wider policy's credentials off plain HTTP cannot be turned off.
    merge: (wider, narrower, { mustKeepRedirect }) => (mustKeepRedirect ? wider : narrower),
    onRule: { httpsRedirect: (redirect) => redirect || undefined },
  }),
  requestHeaders: defineSetting({
    translate: translateHeaders,
    whenBroken: "leaveOut",
    merge: combineHeaderChanges,
    onRule: { requestHeaders: (changes, rule) => combineHeaderChanges(changes, rule.requestHeaders) },
  }),
  responseHeaders: defineSetting({
    translate: translateHeaders,
    whenBroken: "leaveOut",
    merge: combineHeaderChanges,
    onRule: { responseHeaders: (changes, rule) => combineHeaderChanges(changes, rule.responseHeaders) },
  }),
  hsts: defineSetting({
    translate: translateHsts,
    whenBroken: "leaveOut",
    onRule: { hsts: (value) => value || undefined },
  }),
  cors: defineSetting({
    translate: translateCorsHeaders,
    whenBroken: "leaveOut",
    onRule: { corsHeaders: (cors) => cors },
  }),
  backendHost: defineSetting({
    translate: (text: Spec<"backendHost">, { field }: SettingContext) => parseTemplate(text, field, "envoy"),
    whenBroken: "failClosed",
    onForward: { backendHost: (template) => template },
  }),
  responseRewrites: defineSetting({
    translate: translateResponseRewrites,
    whenBroken: "leaveOut",
    onRule: { responseRewrites: (rewrites) => rewrites },
  }),
  successHeaders: defineSetting({
    translate: (headers: Spec<"successHeaders">, { field }: SettingContext) => parseTemplatedHeaders(headers, field),
    whenBroken: "leaveOut",
    merge: (wider = [], narrower) => [...wider, ...narrower],
    onRule: { successHeaders: (headers) => headers },
  }),
  // `retry` and `fallback` set no field by themselves. route/http/branches.ts reads them.
  retry: defineSetting({ translate: (spec: Spec<"retry">) => spec, whenBroken: "leaveOut" }),
  fallback: defineSetting({ translate: translateFallback, whenBroken: "leaveOut" }),
  statusCodes: defineSetting({
    translate: (spec: Spec<"statusCodes">) => spec,
    whenBroken: "leaveOut",
    merge: mergeByField,
    onForward: {
      invalidStatus: ({ invalid: status }) => (status === 503 ? status : undefined),
      unreachableStatus: ({ unreachable }) => (unreachable === 502 ? unreachable : undefined),
    },
  }),
} satisfies SettingTable<keyof typeof HTTP_FIELDS, (typeof CLOSING_HTTP_FIELDS)[number]>;

const UNIT_BYTES: Readonly<Record<string, number>> = { k: 1e3, M: 1e6, G: 1e9, Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30 };

/**
 * Returns a size such as 10Mi in bytes. The schema's pattern applies only to text, so a negative number gets this far.
 */
function translateSize(size: Spec<"maxRequestSize">, { field }: SettingContext): number | Problem {
  return bytesOfSize(size) ?? invalid(field, "is negative. Give a size such as 10Mi.");
}

/** Returns undefined for a negative size. */
export function bytesOfSize(size: Spec<"maxRequestSize">): number | undefined {
  const [, count, unit = ""] = /^(\d+)(\D*)$/.exec(String(size)) ?? [];
  return count ? Number(count) * (UNIT_BYTES[unit] ?? 1) : undefined;
}

function translateCompression(spec: Spec<"compression">): Compression {
  const { enabled = true, encodings = ["br", "gzip"], contentTypes = [] } = spec;
  return { encodings: enabled ? [...new Set(encodings)] : [], contentTypes };
}

function translateRegexRewrite(spec: Spec<"rewrite">, { field }: SettingContext): PathChange | Problem {
  const { pattern, replacement } = spec;
  const replacementField = field.child("replacement");
  if (!PATH.test(replacement.replace(/^\$\d/, "/")))
    return invalid(replacementField, "is not a path. Leave out any query, and percent-encode special characters.");
  // RE2 writes $1 as \1.
  const value = replacement.replace(/\$(?=\d)/g, "\\");
  // The pattern is then that of each match (route/http/own-pattern.ts).
  if (pattern === undefined) return { type: "regex", pattern: OWN_PATTERN, value };

  // Envoy replaces only the part that matched, so the pattern is extended to the end of the path.
  const wholePath = `^(?:${pattern}).*$`;
  // The pattern is checked alone first, or an unbalanced parenthesis in it could pair with one that was just added.
  const fault = regexFault(pattern) ?? regexFault(wholePath);
  if (fault) return invalid(field.child("pattern"), `cannot be used: ${fault}. Correct it, in RE2 syntax.`);
  const groups = groupCount(pattern);
  const references = replacement.match(/\$\d/g) ?? [];
  const unknownGroup = references.find((reference) => reference === "$0" || Number(reference[1]) > groups);
  if (unknownGroup)
    return invalid(replacementField, `has ${unknownGroup}, and the pattern has ${groups} groups. Correct either.`);
  return { type: "regex", pattern: wholePath, value };
}

/** A rule's action, with the change that sets its Content-Type. */
interface FixedResponse extends Respond {
  readonly headers?: HeaderChanges;
}

function translateRespond(spec: Spec<"respond">, { field }: SettingContext): FixedResponse | Problem {
  const { statusCode: status, body, contentType = "text/plain; charset=utf-8", location } = spec;
  if (body !== undefined && (status === 204 || status === 304))
    return invalid(field, `has a body, which a ${status} cannot. Remove it.`);
  const set = [
    ...(body === undefined ? [] : [{ name: "content-type", value: contentType }]),
    ...(location === undefined ? [] : [{ name: "location", template: location }]),
  ];
  const headers = set.length > 0 ? translateHeaders({ set }, { field }) : undefined;
  if (headers instanceof Problem) return headers;
  const why = spec.lastResort ? "last-resort" : "fixed";
  return { type: "respond", why, status, body, location, dropsTrailingSlash: spec.dropTrailingSlash, headers };
}

function translateErrorPages(pages: Spec<"errorPages">, context: SettingContext): readonly ErrorPage[] | Problem {
  const translated: ErrorPage[] = [];
  for (const [index, page] of pages.entries()) {
    const { codes, contentType = "text/html; charset=utf-8", body = "", backendRef, path } = page;
    const backend = backendRef && context.backend(backendRef, context.field.child(index, "backendRef"));
    if (backend instanceof Problem) return backend;
    const headers = page.headers && parseTemplatedHeaders(page.headers, context.field.child(index, "headers"));
    if (headers instanceof Problem) return headers;
    const { proxied, statusCode: status } = page;
    translated.push({ codes, contentType, body: backend ? fetchFrom(backend, path) : body, headers, proxied, status });
  }
  return translated;
}

/**
 * Returns the error pages for a rule. A fixed response with a body keeps that body, so no page applies to its status.
 */
function errorPagesFor(pages: readonly ErrorPage[], rule?: HttpRule): readonly ErrorPage[] {
  const action = rule?.action;
  if (action?.type !== "respond" || !action.body) return pages;
  return pages.map((page) => ({ ...page, codes: page.codes.filter((code) => code !== action.status) }));
}

/** Fills in the redirect's defaults. Returns false if the policy turns an inherited redirect off. */
function translateHttpsRedirect(spec: Spec<"httpsRedirect">): HttpsRedirect | false {
  const { enabled = true, statusCode = 308, port, dropTrailingSlash, acmeChallenges } = spec;
  const includesAcme = acmeChallenges === "Redirect" || undefined;
  return enabled && { status: statusCode, port, dropsTrailingSlash: dropTrailingSlash, includesAcme };
}

/** The backend that takes the requests of those that cannot, and the changes to those requests. */
interface Fallback {
  readonly ref: Spec<"fallback">["backendRef"];
  readonly headers?: HeaderChanges;
}

/** The backendRef is resolved for each rule, so that it gets the same protocol and settings as the rule's own. */
function translateFallback({ backendRef, headers }: Spec<"fallback">, context: SettingContext): Fallback | Problem {
  const changes = headers && translateHeaders({ set: headers }, context);
  return changes instanceof Problem ? changes : { ref: backendRef, headers: changes };
}
