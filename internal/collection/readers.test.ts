import fc from "fast-check";
import { expect, test } from "vitest";
import { NONE, Readers, ReadTable } from "./readers.ts";

const read = fc.tuple(fc.nat(1), fc.nat(40).map(String));
const run = fc.record({
  reader: fc.nat(1),
  key: fc.nat(60).map(String),
  reads: fc.array(read, { minLength: 10, maxLength: 60, size: "max" }),
});

test("after any runs, a key wakes exactly those whose last run read it", () => {
  fc.assert(
    // This many reads make the table grow, and reuse the rows of earlier runs.
    fc.property(fc.array(run, { minLength: 150, maxLength: 300 }), (runs) => {
      const table = new ReadTable();
      const sources = [new Readers(table), new Readers(table)];
      const dirty = [new Set<string>(), new Set<string>()];
      const readers = dirty.map((keys) => table.addReader(keys));
      const lastRuns = new Map<string, (typeof runs)[number] & { row: number }>();
      for (const each of runs) {
        const id = `${each.reader} ${each.key}`;
        table.forget(lastRuns.get(id)?.row ?? NONE);
        let row = NONE;
        for (const [source, key] of each.reads) row = sources[source]!.add(key, readers[each.reader]!, each.key, row);
        lastRuns.set(id, { ...each, row });
      }

      for (const [source, key] of runs.slice(0, 20).flatMap(({ reads }) => reads)) {
        for (const keys of dirty) keys.clear();
        sources[source]!.wake(key);
        const woken = dirty.flatMap((keys, reader) => [...keys].map((each) => `${reader} ${each}`));
        const expected = [...lastRuns].filter(([, { reads }]) => reads.some(([s, k]) => s === source && k === key));
        expect(woken.sort()).toEqual(expected.map(([id]) => id).sort());
      }
    }),
    { seed: 1, numRuns: 10 },
  );
});

test("a repeated read takes no further row, and a rerun reuses its rows", () => {
  const table = new ReadTable();
  const source = new Readers(table);
  const reader = table.addReader(new Set());
  const first = source.add("web", reader, "route", NONE);
  expect(source.add("web", reader, "route", first)).toBe(first);
  table.forget(first);
  expect(source.add("api", reader, "route", NONE)).toBe(first);
});
