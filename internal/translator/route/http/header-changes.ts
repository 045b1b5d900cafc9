// Translates lists of headers to set, add and remove, and refuses those that Envoy would reject or misread. Route filters
// and a TrafficPolicy's header settings both use it.
import type { HTTPRouteRequestHeaderModifier as HeaderModifier } from "../../../../api/gateway/types.ts";
import type { HeaderChanges } from "../../../ir/http.ts";
import type { Field } from "../../../object/field.ts";
import { Problem } from "../../../object/problem.ts";
import { firstOfEachName } from "./matches.ts";

/** Matches a token of HTTP, which is what the name of a header or a cookie must be. */
export const TOKEN = /^[A-Za-z0-9!#$%&'*+.^_`|~-]+$/;

/**
 * Matches the headers that say where a body ends. Envoy trusts them, so a false value corrupts the next message on the
 * connection, which may be another client's.
 */
export const FRAMING = /^(content-length|transfer-encoding)$/i;

/** Matches the old format commands that Envoy edits in a header's value even when their percent signs are escaped. */
export const LEGACY_COMMAND = /%(?:UPSTREAM_METADATA|DYNAMIC_METADATA|PER_REQUEST_STATE)\(/;

// Matches every ASCII control character but the tab.
// oxlint-disable-next-line no-control-regex
const CONTROL_CHARACTER = /[\u0000-\u0008\u000a-\u001f\u007f]/;

/** Returns the changes, or the problem with the first header that cannot be changed as asked. */
export function translateHeaderModifier(modifier: HeaderModifier, field: Field): HeaderChanges | Problem {
  const set = firstOfEachName(modifier.set ?? []);
  const add = firstOfEachName(modifier.add ?? []);
  // The names get an empty value, so that all three lists can be checked alike.
  const remove = firstOfEachName((modifier.remove ?? []).map((name) => ({ name, value: "" })));

  const seen = new Set<string>();
  for (const { name, value } of [...set, ...add, ...remove]) {
    const fault = seen.has(name.toLowerCase()) ? "has more than one action. Keep one." : headerFault(name, value);
    if (fault) return new Problem(field, "UnsupportedValue", `In ${field}, header ${JSON.stringify(name)} ${fault}`);
    seen.add(name.toLowerCase());
  }
  return { set, add, remove: remove.map(({ name }) => name) };
}

/**
 * Returns the end of a sentence that says what is wrong with a header. The standard CRDs let all of these through, and
 * Envoy would reject the whole route configuration for them.
 */
function headerFault(name: string, value: string): string | undefined {
  if (!TOKEN.test(name)) return "is not a valid name. Correct it.";
  if (name.toLowerCase() === "host") return "cannot be modified. Use a URLRewrite filter's hostname.";
  if (value && FRAMING.test(name)) return "says where the body ends, so it cannot be given a value. Leave it out.";
  if (LEGACY_COMMAND.test(value)) return "has a value that Envoy would rewrite as one of its commands. Change it.";
  if (CONTROL_CHARACTER.test(value)) return "has a line break or another control character in its value. Remove that.";
  return undefined;
}

/** Returns one set of changes with the effect of `first` and then `second`, since an Envoy route has only one. */
export function combineHeaderChanges(
  first: HeaderChanges | undefined,
  second: HeaderChanges | undefined,
): HeaderChanges | undefined {
  if (!first || !second) return first ?? second;
  const replaced = new Set([...second.set.map(({ name }) => name), ...second.remove].map((name) => name.toLowerCase()));
  const isKept = ({ name }: { readonly name: string }): boolean => !replaced.has(name.toLowerCase());
  return {
    set: [...first.set.filter(isKept), ...second.set],
    add: [...first.add.filter(isKept), ...second.add],
    remove: [...first.remove, ...second.remove],
  };
}
