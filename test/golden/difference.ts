// Reduces an output to what differs from another. README.md explains the marks.
// Nothing is lost: the output can be rebuilt from the other and the difference, apart from the order of keys.
import { isDeepStrictEqual } from "node:util";

type Fields = Record<string, unknown>;

/** An item of a list, with the label by which a difference refers to it. */
interface Labelled {
  readonly label: string;
  readonly item: unknown;
}

/** A new item shorter than this, as JSON, is easier to read whole than as a difference from a similar one. */
const SHORT_ITEM = 350;

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** `before` is undefined if the value is new. Its long lists are then still shortened, where their items are alike. */
export function difference(before: unknown, after: unknown): unknown {
  if (isFields(after)) return differenceOfFields(isFields(before) ? before : {}, after);
  if (Array.isArray(after) && after.every(isFields))
    return differenceOfLists(Array.isArray(before) ? before : [], after);
  return after;
}

function differenceOfFields(before: Fields, after: Fields): Fields {
  const changes: Fields = {};
  for (const [key, value] of Object.entries(after)) {
    if (!isDeepStrictEqual(before[key], value)) changes[key] = difference(before[key], value);
  }
  for (const key of Object.keys(before)) {
    if (!(key in after)) changes[key] = "<removed>";
  }
  return changes;
}

/** Accounts for every item of `after`, in order, and then names the items of `before` that are gone. */
function differenceOfLists(before: readonly unknown[], after: readonly Fields[]): unknown[] {
  const old = labelled(before);
  const current = labelled(after);
  const unmatched = new Set(old);
  const entries: Fields[] = [];

  for (const [index, item] of after.entries()) {
    const same = [...unmatched].find((each) => isDeepStrictEqual(each.item, item));
    if (same) {
      unmatched.delete(same);
      const run = entries.at(-1)?.["<same>"];
      if (Array.isArray(run)) run.push(same.label);
      else entries.push({ "<same>": [same.label] });
      continue;
    }

    const isGone = (each: Labelled): boolean => !after.some((other) => isDeepStrictEqual(each.item, other));
    const changed = [...unmatched].find((each) => nameOf(each.item) === nameOf(item) && isGone(each));
    if (changed) {
      unmatched.delete(changed);
      entries.push({ "<changed>": changed.label, ...differenceOfFields(changed.item as Fields, item) });
      continue;
    }

    entries.push(newItem(item, old, current.slice(0, index)));
  }

  if (unmatched.size > 0) entries.push({ "<removed>": [...unmatched].map(({ label }) => label) });
  return entries;
}

/** A new item in whole, or as a difference from a similar one if that is much shorter. */
function newItem(item: Fields, old: readonly Labelled[], above: readonly Labelled[]): Fields {
  const whole = differenceOfFields({}, item);
  if (sizeOf(whole) < SHORT_ITEM) return whole;
  const like = (mark: string, other: Labelled): Fields => ({
    [mark]: other.label,
    ...differenceOfFields(other.item as Fields, item),
  });
  const [shortest] = [
    ...old.map((other) => like("<like>", other)),
    ...above.map((other) => like("<like above>", other)),
  ].toSorted((a, b) => sizeOf(a) - sizeOf(b));
  return shortest && sizeOf(shortest) < 0.6 * sizeOf(whole) ? shortest : whole;
}

/** Labels each item by its name. One with no name, or a shared one, is labelled by its position too. */
function labelled(items: readonly unknown[]): Labelled[] {
  const names = items.map(nameOf);
  return items.map((item, index) => {
    const name = names[index];
    const isUnique = name !== "" && names.indexOf(name) === names.lastIndexOf(name);
    return { label: isUnique ? name : `${name}@${index}`, item };
  });
}

function nameOf(item: unknown): string {
  if (!isFields(item)) return "";
  const name = item["name"] ?? item["cluster_name"] ?? item["hostname"] ?? item["origin"];
  return typeof name === "string" ? name : "";
}

function sizeOf(value: unknown): number {
  return JSON.stringify(value).length;
}
