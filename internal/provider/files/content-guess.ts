// Guesses what a document or a file was meant to be, when it cannot be parsed or fails validation. Above all: could it
// be an access policy, or a route under one? fail-closed.ts uses the answer so that a typo never leaves a protected
// route unprotected. The guesses search the user's raw text, and err towards "it could".
import { CLOSING, TrafficPolicySpec } from "../../../api/v1alpha1/traffic-policy.ts";
import { BACKEND_FIELDS } from "../../../api/v1alpha1/traffic-policy/backends.ts";
import { HTTP_FIELDS } from "../../../api/v1alpha1/traffic-policy/http.ts";
import { TARGET_FIELDS } from "../../../api/v1alpha1/traffic-policy/targets.ts";
import { isRoute, ROUTE_KIND_NAMES } from "../../object/ref.ts";
import { DNS_SUBDOMAIN } from "./admission/formats.ts";
import { type Fields, isFields } from "./admission/schema.ts";
import { closest } from "./admission/spelling.ts";
import { closestKind, hasTargets, resemblesOwnGroup } from "./admission/types.ts";
import type { UnknownField } from "./admission/validate.ts";

/** What can still be told of a document, or of a whole file, that cannot be used. */
export interface ContentGuess {
  /** Whether it may be a policy that keeps requests out, or keeps them from travelling in the clear. */
  readonly mayBePolicy: boolean;
  /** Whether it mentions a selector, and so as a policy may cover routes that it does not name. */
  readonly maySelect: boolean;
  /** Whether it mentions a route's ExternalAuth filter. */
  readonly hasExternalAuth: boolean;
  /** The kinds that it may have been meant to be. */
  readonly kinds: readonly string[];
  /** Its own name, if it has a valid one. */
  readonly name?: string;
  /** Every word in it, which includes every name that it refers to. Unset if nothing of it can be seen. */
  readonly words?: ReadonlySet<string>;
}

const NAME = new RegExp(`^${DNS_SUBDOMAIN}$`);

/**
 * The fields of a TrafficPolicy whose loss lets in no request that would have been refused. `CLOSING` lists the HTTP
 * and backend settings that must fail closed, like an access rule.
 */
const HARMLESS_FIELDS = Object.keys({ ...TARGET_FIELDS, ...HTTP_FIELDS, ...BACKEND_FIELDS }).filter(
  (name) => !CLOSING.includes(name),
);
const PROTECTIVE_FIELDS = Object.keys(TrafficPolicySpec.properties).filter((name) => !HARMLESS_FIELDS.includes(name));

/** Whether the spec of a TrafficPolicy may keep requests out. A field that is unknown may be a misspelt access rule. */
export function mayProtect(spec: unknown): boolean {
  return !isFields(spec) || Object.keys(spec).some((name) => !HARMLESS_FIELDS.includes(name));
}

/**
 * Guesses at a whole file that cannot be used. A file in which no `kind` can be found, such as one that cannot be
 * opened, may hold anything.
 */
export function guessFromFile(text = ""): ContentGuess {
  const guess = guessFromText(text);
  return valuesAfter("kind", text).length > 0 ? guess : { ...guess, mayBePolicy: true, words: undefined };
}

/** Guesses at text that is not valid YAML. Lines that are only a comment do not count. */
export function guessFromText(textWithComments: string): ContentGuess {
  const text = textWithComments.replace(/^[ \t]*#.*/gm, "");
  const writtenKinds = valuesAfter("kind", text).flatMap((kind) => closestKind(kind) ?? []);
  const mayBeAnyRoute = /\b(parent|backend)Refs\b/.test(text) && !writtenKinds.some((kind) => isRoute({ kind }));
  const kinds = [...new Set([...writtenKinds, ...(mayBeAnyRoute ? ROUTE_KIND_NAMES : [])])];
  const apiVersions = valuesAfter("apiVersion", text);
  return {
    mayBePolicy:
      kinds.includes("TrafficPolicy") ||
      kinds.includes("BackendTLSPolicy") ||
      // Any other document in Postern's API group may be a TrafficPolicy with a garbled kind.
      (kinds.includes("ProxyConfig") ? mayBeOperatorsConfig(text, kinds) : apiVersions.some(resemblesOwnGroup)) ||
      (apiVersions.length === 0 && /targetRefs|targetSelectors/.test(text)),
    maySelect: /targetSel|selectors\b|matchLabel|matchExpr/i.test(text),
    hasExternalAuth: /\bexternalAuth\b/i.test(text),
    kinds,
    words: new Set(text.match(/[a-z0-9][-a-z0-9.]*/g)),
  };
}

/** Guesses at a document that was parsed, and then failed validation. */
export function guessFromDocument(document: Fields, unknownFields: readonly UnknownField[] = []): ContentGuess {
  const { metadata, spec } = document;
  const guess = guessFromText(JSON.stringify(document));
  const kind = closestKind(document["kind"]);
  const writtenName = isFields(metadata) ? metadata["name"] : undefined;
  const name = typeof writtenName === "string" && NAME.test(writtenName) ? writtenName : undefined;
  if (!kind) return { ...guess, mayBePolicy: guess.mayBePolicy || hasTargets(spec), name };
  const mayBePolicy =
    kind === "BackendTLSPolicy" ||
    (kind === "TrafficPolicy" && (mayProtect(spec) || unknownFields.some(mayBeMisplacedRule))) ||
    ((kind === "ProxyConfig" || kind === "GatewayClass") && guess.mayBePolicy);
  return { ...guess, mayBePolicy, kinds: [kind], name };
}

/**
 * Whether a ProxyConfig may be one by which the cluster's operator configures others' Gateways. Such a config says how
 * the client's address is determined, so it counts as a policy. It either lists its `gateways`, or belongs to a
 * GatewayClass. A broken GatewayClass counts too, since Postern would make up one with no ProxyConfig in its place.
 *
 * The loss of a Gateway's own ProxyConfig opens nothing: a Gateway is not started without the one that it names.
 */
function mayBeOperatorsConfig(text: string, kinds: readonly string[]): boolean {
  // The keys whose length is within two letters of "gateways".
  const fields = text.match(/\b\w{6,10}(?="?:)/g) ?? [];
  return kinds.includes("GatewayClass") || [...new Set(fields)].some((field) => closest(field, ["gateways"]));
}

/**
 * Whether an unknown field may be an access rule in the wrong place. Wrong indentation puts an access rule beside
 * `spec`, or inside another field.
 */
function mayBeMisplacedRule({ path, suggestion }: UnknownField): boolean {
  return !suggestion && (path.length === 1 || !!closest(String(path.at(-1)), PROTECTIVE_FIELDS));
}

/** Returns the word after each mention of a field, in YAML or JSON, whatever is wrong with the punctuation between. */
function valuesAfter(field: string, text: string): string[] {
  const values = text.matchAll(new RegExp(`\\b${field}\\W{1,80}([\\w./-]{1,80})`, "gi"));
  return [...new Set(Array.from(values, ([, value = ""]) => value))];
}
