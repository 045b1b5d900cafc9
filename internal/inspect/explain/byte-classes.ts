// Divides the 256 bytes into classes that a state of a regular expression cannot tell apart, as RE2 does. At the `[0-9]`
// of a pattern there are two: the digits, and all others. A search then tries one byte of each class and not every byte.
import { range } from "es-toolkit";
import { onceEach } from "../../collection/once-each.ts";

/** For each byte, the number of its class. Equal divisions are one object, so work on them can be memoized. */
export type ByteClasses = readonly number[];

const BYTES = range(256);

/** Makes divisions and keeps them all. Even thousands of patterns have few between them. */
export class ByteClassifier {
  readonly #known = new Map<string, ByteClasses>();
  readonly #byName = new Map<string, ByteClasses>();
  readonly #whole = this.#divideBy(() => 0);
  readonly #refine = onceEach((a: ByteClasses) =>
    onceEach((b: ByteClasses) => this.#divideBy((byte) => 256 * (a[byte] ?? 0) + (b[byte] ?? 0))),
  );

  /** Divides the bytes into those that pass a test and those that do not. Tests with one name must agree. */
  byTest(name: string, passes: (byte: number) => boolean): ByteClasses {
    const classes = this.#byName.get(name) ?? this.#divideBy(passes);
    this.#byName.set(name, classes);
    return classes;
  }

  /** Returns the division in which two bytes share a class only if they do in each of these. */
  common(divisions: readonly ByteClasses[]): ByteClasses {
    return [...new Set(divisions)].reduce((a, b) => this.#refine(a)(b), this.#whole);
  }

  /** Puts the bytes that have equal keys in one class. Classes are numbered in the order of their lowest bytes. */
  #divideBy(keyOf: (byte: number) => number | boolean): ByteClasses {
    const numbers = new Map<number | boolean, number>();
    const fresh = BYTES.map(keyOf).map((key) => {
      const number = numbers.get(key) ?? numbers.size;
      numbers.set(key, number);
      return number;
    });
    const name = String.fromCharCode(...fresh);
    const classes = this.#known.get(name) ?? fresh;
    this.#known.set(name, classes);
    return classes;
  }
}
