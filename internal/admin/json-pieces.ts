// JSON in small pieces. An answer can hold every object of a cluster, which is too much for one turn of the event loop.

/** Deep enough to reach each object of `inputs` and each item of an overview. */
const LEVELS = 3;

/** Joined, they are what `JSON.stringify` gives for plain data. The value must not change meanwhile. */
export function* jsonPieces(value: unknown, levels = LEVELS): Generator<string> {
  if (levels === 0 || typeof value !== "object" || !value || "toJSON" in value) {
    yield JSON.stringify(value) ?? "null";
  } else if (Array.isArray(value)) {
    yield "[";
    for (const [index, item] of value.entries()) yield `${index > 0 ? "," : ""}${JSON.stringify(item) ?? "null"}`;
    yield "]";
  } else {
    yield "{";
    const fields = Object.entries(value).filter(([, field]) => field !== undefined);
    for (const [index, [name, field]] of fields.entries()) {
      yield `${index > 0 ? "," : ""}${JSON.stringify(name)}:`;
      yield* jsonPieces(field, levels - 1);
    }
    yield "}";
  }
}
