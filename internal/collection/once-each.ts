// Memoizes a function of one object by that object's identity. Collections keep the same object until its value
// changes, so this lets many derivations share costly work on it,
// such as parsing a Secret that a thousand policies name.

/** Wraps a pure function so that it runs once per argument. A result is kept for as long as its argument lives. */
export function onceEach<From extends object, To>(compute: (value: From) => To): (value: From) => To {
  const results = new WeakMap<From, To>();
  return (value) => {
    if (!results.has(value)) results.set(value, compute(value));
    return results.get(value) as To;
  };
}
