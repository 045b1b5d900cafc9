import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { isEqual } from "./equal.ts";

// There are few different values, so that many pairs are equal or nearly so.
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom(undefined, null, 0, NaN, "0"),
    fc.array(tie("value"), { maxLength: 2 }),
    fc.dictionary(fc.constantFrom("0", "length"), tie("value"), { maxKeys: 2 }),
    fc.array(tie("value"), { maxLength: 1 }).map((items) => new Set(items)),
    fc.nat(1).map((byte) => Uint8Array.of(byte)),
  ),
}));

test("agrees with Node's strict comparison", () => {
  fc.assert(
    fc.property(value, value, (a, b) => {
      expect(isEqual(a, b)).toBe(isDeepStrictEqual(a, b));
      expect(isEqual(a, structuredClone(a))).toBe(isDeepStrictEqual(a, structuredClone(a)));
    }),
    { seed: 1, numRuns: 5000 },
  );
});
