// Gathers the header changes of an Ingress, or of the controller, into the lists of a TrafficPolicy.
import { uniqBy } from "es-toolkit";
import type { ConfigMapData } from "../../../table/ingress.ts";
import type { FilledBy } from "../../values/template.ts";
import * as is from "../annotations/parsers.ts";
import type { PolicySpec } from "../drafts.ts";
import type { HeaderTemplate } from "../snippets/meaning.ts";
import { headerWith, type KnownVariables, toTemplate } from "../variables.ts";

type Changes = NonNullable<PolicySpec["requestHeaders"]>;

const lowerName = ({ name }: { readonly name: string }): string => name.toLowerCase();

/** Of several that `set` has for one name, the last wins, and an empty one removes the header. Undefined if there are none. */
export function headerChanges(
  set: readonly HeaderTemplate[],
  add: readonly HeaderTemplate[] = [],
): Changes | undefined {
  const last = uniqBy(set.toReversed(), lowerName).reverse();
  const replacing = new Set(last.map(lowerName));
  // A policy may name a header once, so what would be added to one that is replaced is set in its place.
  const added = uniqBy(add, lowerName);
  const toSet = [
    ...last.filter(({ template }) => template),
    ...added.filter((header) => replacing.has(lowerName(header))),
  ];
  const lists = {
    set: uniqBy(toSet, lowerName).map(({ name, template }) => headerWith(name, template)),
    add: added
      .filter((header) => !replacing.has(lowerName(header)))
      .map(({ name, template }) => headerWith(name, template)),
    remove: last
      .filter((header) => !toSet.some((other) => lowerName(other) === lowerName(header)))
      .map(({ name }) => name),
  };
  const used = Object.entries(lists).filter(([, list]) => list.length > 0);
  return used.length > 0 ? Object.fromEntries(used) : undefined;
}

/** Returns changes with the effect of `first` and then `second`, as one policy can have them. */
export function followedBy(first: Changes | undefined, second: Changes | undefined): Changes | undefined {
  if (!first || !second) return first ?? second;
  const named = new Set([...(second.set ?? []), ...(second.add ?? [])].map(lowerName));
  for (const name of second.remove ?? []) named.add(name.toLowerCase());
  const lists = {
    set: [...(first.set ?? []).filter((header) => !named.has(lowerName(header))), ...(second.set ?? [])],
    add: second.add ?? [],
    remove: [...(first.remove ?? []).filter((name) => !named.has(name.toLowerCase())), ...(second.remove ?? [])],
  };
  return Object.fromEntries(Object.entries(lists).filter(([, list]) => list.length > 0));
}

/** Reads a ConfigMap whose keys are the names of headers. The result is text if it says why that cannot be done. */
export function headersIn(
  data: ConfigMapData | undefined,
  filledBy: FilledBy,
  known?: KnownVariables,
): HeaderTemplate[] | string {
  if (!data) return "names a ConfigMap that does not exist.";
  const headers: HeaderTemplate[] = [];
  for (const [name, value] of Object.entries(data)) {
    const converted = toTemplate(value.trim(), filledBy, known);
    if (!is.headerName.parse(name)) return `names a ConfigMap with the key ${name}, which is not a header's name.`;
    if ("unknown" in converted)
      return `names a ConfigMap whose ${name} has ${converted.unknown}, a variable that Postern lacks.`;
    headers.push({ name, template: converted.template });
  }
  return headers;
}
