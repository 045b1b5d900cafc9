// What can still be told of a document, or of a whole file, that cannot be used.
import { CLOSING, TrafficPolicySpec } from "../../../api/v1alpha1/traffic-policy.ts";
import { BACKEND_FIELDS } from "../../../api/v1alpha1/traffic-policy/backends.ts";
import { HTTP_FIELDS } from "../../../api/v1alpha1/traffic-policy/http.ts";
import { ROUTE_KIND_NAMES } from "../../table/resources.ts";
import { DNS_SUBDOMAIN } from "./admission/formats.ts";
import { type Fields, isFields } from "./admission/schema.ts";
import { closest } from "./admission/spelling.ts";
import { closestKind, resemblesOwnGroup } from "./admission/types.ts";
import type { Fault } from "./mistake.ts";

export interface Clues {
  /** It may be a policy that keeps requests out, or keeps them from travelling in the clear. */
  readonly mayBePolicy: boolean;
  readonly hasExternalAuth: boolean;
  /** The kinds that it may have been meant to be. */
  readonly kinds: readonly string[];
  /** Its own name, if it has a valid one. */
  readonly name?: string;
  /** Every word in it, so every name that it refers to. Unset if nothing of it can be seen. */
  readonly words?: ReadonlySet<string>;
}

const NAME = new RegExp(`^${DNS_SUBDOMAIN}$`);

/** The fields of a TrafficPolicy whose loss opens nothing. */
const HARMLESS = ["targetRefs", ...Object.keys({ ...HTTP_FIELDS, ...BACKEND_FIELDS })].filter(
  (name) => !CLOSING.includes(name),
);
const PROTECTIVE = Object.keys(TrafficPolicySpec.properties).filter((name) => !HARMLESS.includes(name));

/** Takes the spec of a TrafficPolicy. A field that is unknown may be a misspelt access rule. */
export function mayProtect(spec: unknown): boolean {
  return !isFields(spec) || Object.keys(spec).some((name) => !HARMLESS.includes(name));
}

/** A file in which no manifest can be made out, such as one that may not be opened, may hold anything. */
export function cluesInFile(text: string | undefined): Clues {
  const clues = cluesInText(text ?? "");
  return valuesOf("kind", text ?? "").length > 0 ? clues : { ...clues, mayBePolicy: true, words: undefined };
}

export function cluesInText(whole: string): Clues {
  const text = whole.replace(/^[ \t]*#.*/gm, "");
  const written = valuesOf("kind", text).flatMap((kind) => closestKind(kind) ?? []);
  const mayBeAnyRoute = /\b(parent|backend)Refs\b/.test(text) && !written.some((kind) => kind.endsWith("Route"));
  const kinds = [...new Set([...written, ...(mayBeAnyRoute ? ROUTE_KIND_NAMES : [])])];
  const apiVersions = valuesOf("apiVersion", text);
  return {
    mayBePolicy:
      kinds.includes("TrafficPolicy") ||
      kinds.includes("BackendTLSPolicy") ||
      (kinds.includes("ProxyConfig") ? mayBeOperators(text, kinds) : apiVersions.some(resemblesOwnGroup)) ||
      (apiVersions.length === 0 && text.includes("targetRefs")),
    hasExternalAuth: /\bexternalAuth\b/i.test(text),
    kinds,
    words: new Set(text.match(/[a-z0-9][-a-z0-9.]*/g)),
  };
}

export function cluesInDocument(document: Fields, faults: readonly Fault[]): Clues {
  const { metadata, spec } = document;
  const clues = cluesInText(JSON.stringify(document));
  const kind = closestKind(document["kind"]);
  const written = isFields(metadata) ? metadata["name"] : undefined;
  const name = typeof written === "string" && NAME.test(written) ? written : undefined;
  if (!kind) return { ...clues, mayBePolicy: clues.mayBePolicy || (isFields(spec) && "targetRefs" in spec), name };
  const mayBePolicy =
    kind === "BackendTLSPolicy" ||
    (kind === "TrafficPolicy" && (mayProtect(spec) || faults.some(mayBeMisplacedRule))) ||
    ((kind === "ProxyConfig" || kind === "GatewayClass") && clues.mayBePolicy);
  return { ...clues, mayBePolicy, kinds: [kind], name };
}

/**
 * A Gateway is not started without the ProxyConfig that it names. It would be without the operator's, which says who
 * the client is: one that lists its `gateways`, or that of a class, which would be implied instead.
 */
function mayBeOperators(text: string, kinds: readonly string[]): boolean {
  const fields = text.match(/\b\w{6,10}(?="?:)/g) ?? [];
  return kinds.includes("GatewayClass") || [...new Set(fields)].some((field) => closest(field, ["gateways"]));
}

/** Wrong indentation puts an access rule beside `spec`, or inside another field. */
function mayBeMisplacedRule({ path, unknown }: Fault): boolean {
  return !!unknown && !unknown.meant && (path.length === 1 || !!closest(String(path.at(-1)), PROTECTIVE));
}

/** The word after each mention of a field, in YAML or JSON, whatever is wrong with the punctuation between them. */
function valuesOf(field: string, text: string): string[] {
  const values = text.matchAll(new RegExp(`\\b${field}\\W{1,80}([\\w./-]{1,80})`, "gi"));
  return [...new Set(Array.from(values, ([, value = ""]) => value))];
}
