// Evaluates the CEL rules of a schema (`x-kubernetes-validations`) for an object from a file, as an API server would.
// Of the functions that Kubernetes adds to CEL, it has those that the CRDs use.
import { celEnv, celFunc, type CelInput, celMethod, type CelResult, CelScalar, parse, plan } from "@bufbuild/cel";
import { strings } from "@bufbuild/cel/ext";
import { type ManifestProblem, manifestProblem } from "../file-problem.ts";
import { isCelIp, isCidr, isDnsSubdomain, isQualifiedName, matches } from "./formats.ts";
import { type Fields, isFields, type Schema, walk } from "./schema.ts";

const { BOOL, DYN, STRING } = CelScalar;

const NAMED_FORMATS: Readonly<Record<string, (text: string) => boolean>> = {
  dns1123Subdomain: isDnsSubdomain,
  qualifiedName: isQualifiedName,
};

/** The functions that a rule may call. */
export const environment = celEnv({
  re2: { compile: (pattern) => ({ test: (text) => matches(text, pattern) }) },
  funcs: [
    ...strings,
    celFunc("isIP", [STRING], BOOL, isCelIp),
    celFunc("isCIDR", [STRING], BOOL, isCidr),
    // A format is represented by its name, and the optional complaint that `validate` returns by a string or null.
    ...Object.keys(NAMED_FORMATS).map((name) => celFunc(`format.${name}`, [], STRING, () => name)),
    celMethod("validate", STRING, [STRING], DYN, function (text) {
      return NAMED_FORMATS[this]?.(text) ? null : `not a ${this}`;
    }),
    celMethod("hasValue", DYN, [], BOOL, function () {
      return this !== null;
    }),
  ],
});

const programs = new Map<string, (bindings: { self: CelInput }) => CelResult>();

/** Runs one rule, which is compiled once. Kubernetes escapes the field `namespace`, because CEL reserves the word. */
export function evaluate(rule: string, self: CelInput): CelResult {
  const program = programs.get(rule) ?? plan(environment, parse(rule.replaceAll(".__namespace__", ".namespace")));
  programs.set(rule, program);
  return program({ self });
}

/**
 * Whether a rule compares an object with its stored version. Such rules are skipped, since an object in a file is
 * always validated as a new one.
 */
function isTransitionRule(rule: string): boolean {
  return /\boldSelf\b/.test(rule);
}

/** Converts parsed YAML to CEL's values, in which maps are `Map`s and integers are `bigint`s. */
export function toCel(value: unknown): CelInput {
  if (Array.isArray(value)) return value.map(toCel);
  if (isFields(value)) return new Map(Object.entries(value).map(([name, field]) => [name, toCel(field)]));
  return typeof value === "number" && Number.isInteger(value) ? BigInt(value) : (value as CelInput);
}

/**
 * Returns the first broken rule of each field. As in the API server, a rule that cannot be evaluated counts as broken.
 */
export function brokenRules(root: Schema, object: Fields): ManifestProblem[] {
  const problems: ManifestProblem[] = [];
  for (const { schema, value, path } of walk(root, object)) {
    const rules = schema["x-kubernetes-validations"];
    if (!rules) continue;
    const self = toCel(value);
    const broken = rules.find(({ rule }) => !isTransitionRule(rule) && evaluate(rule, self) !== true);
    if (!broken) continue;
    const below = broken.fieldPath?.split(".").slice(1) ?? [];
    problems.push(manifestProblem([...path, ...below], "Invalid", broken.message));
  }
  return problems;
}
