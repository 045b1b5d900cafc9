/**
 * Keeps what was last made from a pair of objects. A rule is encoded once for as long as it stays the same object, so the
 * rules that are added for another should outlast the other changes of its host, and be shared between hosts.
 */
export class Reused<T> {
  readonly #last = new WeakMap<object, WeakMap<object, { readonly inputs: readonly unknown[]; readonly value: T }>>();

  /** `inputs` are all else that `make` depends on. They are compared by identity. */
  get(first: object, second: object, inputs: readonly unknown[], make: () => T): T {
    const bySecond = this.#last.get(first) ?? new WeakMap();
    const last = bySecond.get(second);
    if (last?.inputs.length === inputs.length && inputs.every((each, index) => each === last.inputs[index]))
      return last.value;
    const value = make();
    this.#last.set(first, bySecond.set(second, { inputs, value }));
    return value;
  }
}
