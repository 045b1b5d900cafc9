/**
 * Remembers a pure function's result for as long as its argument lives. The table keeps an object until it is edited, so
 * this shares the work on one large object between the many that refer to it.
 */
export function onceEach<From extends object, To>(compute: (value: From) => To): (value: From) => To {
  const known = new WeakMap<From, To>();
  return (value) => {
    if (!known.has(value)) known.set(value, compute(value));
    return known.get(value) as To;
  };
}
