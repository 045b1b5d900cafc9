// A selection is a subset of a list, such as some of a host's rules, stored as the bits of one bigint.
//
// The steps that compare a host's rules ask questions like "which rules come after this one, are protected, belong to
// another namespace, and may share requests with it?" for each of thousands of rules. Filtering the list each time
// would take quadratic time. With a selection for each condition, the answer is a few bitwise operations, which handle
// 64 rules at a time. `MatchIndex` (match-index.ts) makes the selections of a list, and turns them back into items.
//
// The first item has the highest bit, so a selection in binary reads like the list. For the rules [A, B, C, D]:
//
//   index.all                 1111
//   index.only(1)             0100   B
//   index.after(1)            0011   C and D
//   index.where(isProtected)  1001   say, A and D
//
//   a & b    in both                  after(1) & where(isProtected) is 0001, which is D
//   a | b    in either
//   a & ~b   in a, but not in b       `a ^ b` is the same, if all of b is in a
//
// Selections of two indexes can be combined only if both index the same list.

/** Some of the items of a list, with one bit for each item. */
export type Selection = bigint;

/** The selection with no items. */
export const NONE: Selection = 0n;

/**
 * A selection of up to this many items is made bit by bit, and is not cached. Making it again costs less than the
 * memory to keep it, since every selection is as long as the whole list.
 */
export const FEW_ITEMS = 8;

/** Returns `a | b`, without a copy if one of them is empty. Every operator on bigints allocates a new one. */
export function union(a: Selection, b: Selection): Selection {
  if (a === NONE) return b;
  return b === NONE ? a : a | b;
}

/** Returns the number of items in a selection. */
export function selectionSize(selection: Selection): number {
  return selection === NONE ? 0 : selection.toString(2).replaceAll("0", "").length;
}

/** Returns the selection of the item at one position in a list of `length` items. */
export function selectOne(length: number, position: number): Selection {
  return 1n << BigInt(length - 1 - position);
}

/** Returns the selection of the items at these positions in a list of `length` items. */
export function selectPositions(length: number, positions: readonly number[]): Selection {
  if (positions.length <= FEW_ITEMS)
    return positions.reduce((selection, position) => union(selection, selectOne(length, position)), NONE);

  // Setting each bit in a bigint would copy it each time, so they are set in a buffer that is converted once.
  const bytes = Buffer.alloc((length + 7) >> 3);
  const padding = 8 * bytes.length - length;
  for (const position of positions) {
    const bit = padding + position;
    bytes[bit >> 3] = (bytes[bit >> 3] as number) | (0x80 >> (bit & 7));
  }
  return BigInt(`0x${bytes.toString("hex")}`);
}

/** Yields the positions of the selected items, in rising order. `length` is that of the whole list. */
export function* selectedPositions(length: number, selection: Selection): Generator<number> {
  if (selection === NONE) return;
  // Each digit in base 32 holds five bits, and the RegExp skips runs of zeros much faster than a loop would.
  const digits = selection.toString(32);
  const start = length - 5 * digits.length;
  for (const { 0: digit, index } of digits.matchAll(/[^0]/g)) {
    const bits = Number.parseInt(digit, 32);
    for (let bit = 0; bit < 5; bit++) if (bits & (16 >> bit)) yield start + 5 * index + bit;
  }
}

/**
 * Named groups of the items of one list, such as the rules of each namespace. A group's selection is made on demand.
 */
export class SelectionGroups {
  /** The positions of each group's items. */
  readonly positions = new Map<string, number[]>();
  readonly #cached = new Map<string, Selection>();

  /** `length` is that of the whole list. */
  constructor(private readonly length: number) {}

  add(group: string, position: number): void {
    const positions = this.positions.get(group);
    if (positions) positions.push(position);
    else this.positions.set(group, [position]);
  }

  get(group: string): Selection {
    const positions = this.positions.get(group);
    if (!positions) return NONE;
    const selection = this.#cached.get(group) ?? selectPositions(this.length, positions);
    if (positions.length > FEW_ITEMS) this.#cached.set(group, selection);
    return selection;
  }
}
