// Memoizes an object that is made from two others, so that making it again gives the identical object.
//
// Later steps cache by identity: a routing rule, for instance, is encoded for Envoy once for as long as it stays the
// same object. So a rule that the translator generates from two others should stay the same object when something else
// on its host changes, and be shared between hosts.

/** Remembers the last value that was made for each pair of objects, for as long as both of them live. */
export class Reused<T> {
  readonly #last = new WeakMap<object, WeakMap<object, { readonly inputs: readonly unknown[]; readonly value: T }>>();

  /**
   * Returns the value from the last call with `first` and `second` if its `inputs` were the same, and otherwise calls
   * `make`. `inputs` must list everything else that `make` depends on. They are compared by identity.
   */
  get(first: object, second: object, inputs: readonly unknown[], make: () => T): T {
    const bySecond = this.#last.get(first) ?? new WeakMap();
    const last = bySecond.get(second);
    if (last?.inputs.length === inputs.length && inputs.every((input, index) => input === last.inputs[index]))
      return last.value;
    const value = make();
    this.#last.set(first, bySecond.set(second, { inputs, value }));
    return value;
  }
}
