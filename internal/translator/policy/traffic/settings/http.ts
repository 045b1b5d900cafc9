// Defines the TrafficPolicy settings that shape HTTP requests and responses, such as compression and header changes.
// Each field of api/v1alpha1/traffic-policy/http.ts has one entry, and definition.ts says what an entry holds. In
// short, `translate` checks the value, `whenBroken` says whether routes go on without an invalid one, `merge` combines
// it with the value inherited from a less specific ("wider") policy, and the `on...` members set fields of the IR.
import type { CLOSING_HTTP_FIELDS, HTTP_FIELDS } from "../../../../../api/v1alpha1/traffic-policy/http.ts";
import type { Header, HeaderChanges, HttpRule, HttpsRedirect, PathChange, Respond } from "../../../../ir/http.ts";
import type { Compression, ErrorPage } from "../../../../ir/shaping.ts";
import { invalid, Problem } from "../../../../object/problem.ts";
import { groupCount, regexFault } from "../../../regex/regex.ts";
import { combineHeaderChanges, TOKEN, translateHeaderModifier } from "../../../route/http/header-changes.ts";
import { PATH } from "../../../route/http/matches.ts";
import { slashesFor } from "../../../route/http/slashes.ts";
import { RESERVED_HEADER } from "../../access/headers.ts";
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
    onRule: { slashes: (slashes, rule) => slashesFor(rule.match, slashes) },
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
} satisfies SettingTable<keyof typeof HTTP_FIELDS, (typeof CLOSING_HTTP_FIELDS)[number]>;

const UNIT_BYTES: Readonly<Record<string, number>> = { k: 1e3, M: 1e6, G: 1e9, Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30 };

/**
 * Returns a size such as 10Mi in bytes. The schema's pattern applies only to text, so a negative number gets this far.
 */
function translateSize(size: Spec<"maxRequestSize">, { field }: SettingContext): number | Problem {
  const [, count, unit = ""] = /^(\d+)(\D*)$/.exec(String(size)) ?? [];
  return count ? Number(count) * (UNIT_BYTES[unit] ?? 1) : invalid(field, "is negative. Give a size such as 10Mi.");
}

function translateCompression(spec: Spec<"compression">): Compression {
  const { enabled = true, encodings = ["br", "gzip"], contentTypes = [] } = spec;
  return { encodings: enabled ? [...new Set(encodings)] : [], contentTypes };
}

function translateRegexRewrite(spec: Spec<"rewrite">, { field }: SettingContext): PathChange | Problem {
  const { pattern, replacement } = spec;
  // Envoy replaces only the part that matched, so the pattern is extended to the end of the path.
  const wholePath = `^(?:${pattern}).*$`;
  // The pattern is checked alone first, or an unbalanced parenthesis in it could pair with one that was just added.
  const fault = regexFault(pattern) ?? regexFault(wholePath);
  if (fault) return invalid(field.child("pattern"), `cannot be used: ${fault}. Correct it, in RE2 syntax.`);

  const replacementField = field.child("replacement");
  if (!PATH.test(replacement))
    return invalid(replacementField, "is not a path. Leave out any query, and percent-encode special characters.");
  const groups = groupCount(pattern);
  const references = replacement.match(/\$\d/g) ?? [];
  const unknownGroup = references.find((reference) => reference === "$0" || Number(reference[1]) > groups);
  if (unknownGroup)
    return invalid(replacementField, `has ${unknownGroup}, and the pattern has ${groups} groups. Correct either.`);
  // RE2 writes $1 as \1.
  return { type: "regex", pattern: wholePath, value: replacement.replace(/\$(?=\d)/g, "\\") };
}

/** A rule's action, with the change that sets its Content-Type. */
interface FixedResponse extends Respond {
  readonly headers?: HeaderChanges;
}

function translateRespond(spec: Spec<"respond">, { field }: SettingContext): FixedResponse | Problem {
  const { statusCode: status, body, contentType = "text/plain; charset=utf-8" } = spec;
  if (body === undefined) return { type: "respond", why: "fixed", status };
  if (status === 204 || status === 304) return invalid(field, `has a body, which a ${status} cannot. Remove it.`);
  const headers = translateHeaderModifier({ set: [{ name: "content-type", value: contentType }] }, field);
  if (headers instanceof Problem) return headers.with({ reason: "Invalid" });
  return { type: "respond", why: "fixed", status, body, headers };
}

function translateErrorPages(pages: Spec<"errorPages">, context: SettingContext): readonly ErrorPage[] | Problem {
  const translated: ErrorPage[] = [];
  for (const [index, page] of pages.entries()) {
    const { codes, contentType = "text/html; charset=utf-8", body = "", backendRef, path } = page;
    const backend = backendRef && context.backend(backendRef, context.field.child(index, "backendRef"));
    if (backend instanceof Problem) return backend;
    translated.push({ codes, contentType, body: backend ? fetchFrom(backend, path) : body });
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
  const { enabled = true, statusCode = 308, port } = spec;
  return enabled ? { status: statusCode, port } : false;
}

function translateHeaders(spec: Spec<"requestHeaders">, { field }: SettingContext): HeaderChanges | Problem {
  const { set = [], add = [], remove } = spec;
  // A header whose value comes from the request gets a placeholder, such as "(Host)", which only commands print.
  const withValues = (headers: typeof set): Header[] =>
    headers.map(({ name, from, value = `(${from})` }) => ({ name, value, from }));
  const changes = translateHeaderModifier({ set: withValues(set), add: withValues(add), remove }, field);
  return changes instanceof Problem ? changes.with({ reason: "Invalid" }) : changes;
}

/**
 * Returns the headers that `requestHeaders` sets or removes, in lower case. A backend may trust that clients cannot
 * send these, so they are removed even while the setting is broken.
 */
export function replacedHeaders({ set = [], remove = [] }: Spec<"requestHeaders"> = {}): string[] {
  const names = [...set.map(({ name }) => name), ...remove].map((name) => name.toLowerCase());
  return names.filter((name) => TOKEN.test(name) && !RESERVED_HEADER.test(name));
}
