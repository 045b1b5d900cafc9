// An index over a list of things that have an HTTP match, usually the rules of one host. It finds the rules that may
// share requests with a given match, without comparing the match with each of them: for `/api/orders` it finds `/` and
// `/api`, but not `/shop`. It goes by the keys of match-keys.ts, so it may find too many, but never too few. A result
// is a `Selection`: a bigint with one bit for each item,
// in which the first item has the highest bit (see selection.ts).
//
// A match's keys give, for each part of a request such as "path" or "method", the text that the part must begin with. A
// text that finishes with `END` is the whole part. Two matches are "related" if, for every part, one's text begins with
// the other's.
import { END, type MatchKeys } from "./match-keys.ts";
import {
  FEW_ITEMS,
  NONE,
  selectedPositions,
  type Selection,
  SelectionGroups,
  selectOne,
  selectPositions,
  union,
} from "./selection.ts";

/** Makes selections of one list of items, and lists the items of a selection. */
export class MatchIndex<T> {
  /** The selection of every item. */
  readonly all: Selection;
  readonly #items: readonly T[];
  readonly #keysOfItem: (item: T) => MatchKeys;
  /**
   * An index for each part of a request, such as "path". They are built by the first search,
   * which many hosts never need.
   */
  #partIndexes: Map<string, PartIndex> | undefined;

  constructor(items: readonly T[], keysOfItem: (item: T) => MatchKeys) {
    this.#items = items;
    this.#keysOfItem = keysOfItem;
    this.all = this.after(-1);
  }

  /** Selects the item at a position. */
  only(position: number): Selection {
    return selectOne(this.#items.length, position);
  }

  /** Selects the items after a position. */
  after(position: number): Selection {
    // Later items have lower bits, and subtracting 1 sets all the bits below this one.
    return selectOne(this.#items.length, position) - 1n;
  }

  /** Selects the items before a position. */
  before(position: number): Selection {
    return this.all ^ this.after(position - 1);
  }

  /** Selects the items for which the function returns something truthy. */
  where(isWanted: (item: T) => unknown): Selection {
    const positions: number[] = [];
    this.#items.forEach((item, position) => {
      if (isWanted(item)) positions.push(position);
    });
    return selectPositions(this.#items.length, positions);
  }

  /**
   * Puts each item in the groups that `groupNames` gives it, and returns a function that selects a group by its name.
   */
  groupedBy(groupNames: (item: T) => string | readonly string[]): (group: string) => Selection {
    let groups: SelectionGroups | undefined;
    return (group) => {
      groups ??= this.#buildGroups(groupNames);
      return groups.get(group);
    };
  }

  /** Selects the items of `among` that may share a request with a match that has these keys (see `areRelated`). */
  related(keys: MatchKeys, among: Selection): Selection {
    if (among === NONE) return NONE;
    this.#partIndexes ??= this.#buildPartIndexes();
    let related = among;
    for (const [part, text] of keys) {
      const index = this.#partIndexes.get(part);
      if (index) related &= index.related(text);
      if (related === NONE) break;
    }
    return related;
  }

  /** Yields the selected items, in the order of the list. */
  *in(selection: Selection): Generator<T> {
    for (const position of selectedPositions(this.#items.length, selection)) yield this.#items[position] as T;
  }

  /**
   * Visits the selected items in the order of the list. `visit` may return a selection of items to skip from then on,
   * so returning `all` ends the scan.
   */
  scan(selection: Selection, visit: (item: T) => Selection | undefined): void {
    let remaining = selection;
    let positions = selectedPositions(this.#items.length, remaining);
    for (let next = positions.next(); !next.done; next = positions.next()) {
      const position = next.value;
      const skipped = visit(this.#items[position] as T);
      if (!skipped || (remaining & skipped & this.after(position)) === NONE) continue;
      remaining &= ~skipped & this.after(position);
      positions = selectedPositions(this.#items.length, remaining);
    }
  }

  /** Returns the first selected item. */
  first(selection: Selection): T | undefined {
    return this.in(selection).next().value as T | undefined;
  }

  #buildGroups(groupNames: (item: T) => string | readonly string[]): SelectionGroups {
    const groups = new SelectionGroups(this.#items.length);
    this.#items.forEach((item, position) => {
      const names = groupNames(item);
      if (typeof names === "string") groups.add(names, position);
      else for (const name of names) groups.add(name, position);
    });
    return groups;
  }

  #buildPartIndexes(): Map<string, PartIndex> {
    const indexes = new Map<string, PartIndex>();
    this.#items.forEach((item, position) =>
      this.#keysOfItem(item).forEach((text, part) => {
        if (!indexes.has(part)) indexes.set(part, new PartIndex(this.#items.length, this.all));
        indexes.get(part)?.add(text, position);
      }),
    );
    return indexes;
  }
}

/** Indexes the items by their key for one part of a request: the text that, say, their path begins with. */
class PartIndex {
  /** The text and the position of each item that has a key for this part. */
  readonly #texts: string[] = [];
  readonly #positions: number[] = [];
  readonly #byText: SelectionGroups;
  /** The lengths of the texts that do not finish with `END`. Only those can be the start of a longer text. */
  readonly #prefixLengths = new Set<number>();
  /** The results for texts that many items have or begin with. */
  readonly #cached = new Map<string, Selection>();
  #sortedTexts: string[] | undefined;
  /** The items that have no key for this part, and so are related to every text. */
  #withoutKey: Selection | undefined;

  constructor(
    private readonly length: number,
    private readonly all: Selection,
  ) {
    this.#byText = new SelectionGroups(length);
  }

  add(text: string, position: number): void {
    this.#texts.push(text);
    this.#positions.push(position);
  }

  /**
   * Selects the items with no key for this part, those whose text begins with `text`, and those whose text is a prefix
   * of `text`.
   */
  related(text: string): Selection {
    const cached = this.#cached.get(text);
    if (cached !== undefined) return cached;
    if (this.#byText.positions.size === 0) this.#groupByText();
    const withoutKey = this.#withoutKey ?? this.all ^ selectPositions(this.length, this.#positions);
    if (this.#positions.length > FEW_ITEMS) this.#withoutKey = withoutKey;

    const beginningWithText = text.endsWith(END)
      ? (this.#byText.positions.get(text) ?? [])
      : this.#positionsBeginningWith(text);
    let related = union(withoutKey, selectPositions(this.length, beginningWithText));
    for (const length of this.#prefixLengths)
      if (length < text.length) related = union(related, this.#byText.get(text.slice(0, length)));
    if (beginningWithText.length > FEW_ITEMS) this.#cached.set(text, related);
    return related;
  }

  /** Most searches find nothing after their first part, so a part's texts are grouped only once a search reaches it. */
  #groupByText(): void {
    this.#texts.forEach((text, index) => {
      this.#byText.add(text, this.#positions[index] as number);
      if (!text.endsWith(END)) this.#prefixLengths.add(text.length);
    });
  }

  /** The texts that begin with `text` are neighbours in sorted order, so a binary search finds the first of them. */
  #positionsBeginningWith(text: string): number[] {
    this.#sortedTexts ??= [...this.#byText.positions.keys()].sort();
    const sorted = this.#sortedTexts;
    let low = 0;
    let high = sorted.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((sorted[middle] as string) < text) low = middle + 1;
      else high = middle;
    }
    const positions: number[] = [];
    for (let index = low; sorted[index]?.startsWith(text); index++)
      for (const position of this.#byText.positions.get(sorted[index] as string) ?? []) positions.push(position);
    return positions;
  }
}
