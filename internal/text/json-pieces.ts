// Serializes JSON in small pieces, so that the caller can yield to the event loop between them. An answer of the admin
// API can hold every object of a cluster, which is too much for one `JSON.stringify`.

/**
 * How many levels of nested objects are split into pieces. Each item of an array is one piece. With three levels, each
 * Kubernetes object in /api/inputs, and each item of the dashboard's overview, becomes a piece of its own.
 */
const LEVELS = 3;

/** Yields pieces that, joined, are what `JSON.stringify` gives for plain data. The value must not change meanwhile. */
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
