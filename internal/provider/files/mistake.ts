/** The way from the root of an object to one of its fields. */
export type FieldPath = readonly (string | number)[];

/** Something wrong with an object, wherever that object is written. */
export interface Fault {
  readonly path: FieldPath;
  readonly message: string;
  /** Set for a field that the schema lacks. `meant` is the one that it probably misspells. */
  readonly unknown?: { readonly meant?: FieldPath };
}

/** Something wrong in a file. No message quotes a value, so none can leak a Secret. */
export interface Mistake {
  readonly file: string;
  readonly line?: number;
  /** As in "HTTPRoute default/web". */
  readonly object?: string;
  /** As in "spec.rules[0].backendRefs[1].port". */
  readonly field?: string;
  /** What is wrong, and the remedy. */
  readonly message: string;
  /** Set on the first read, if serving the rest of the files could let in requests that were meant to be kept out. */
  readonly leavesOpen?: boolean;
}

export function formatField(path: FieldPath): string {
  return path.map((step, i) => (typeof step === "number" ? `[${step}]` : i === 0 ? step : `.${step}`)).join("");
}

export function formatPlace({ file, line }: Pick<Mistake, "file" | "line">): string {
  return line === undefined ? file : `${file}:${line}`;
}

/** Whoever prints it escapes it. */
export function formatMistake(mistake: Mistake): string {
  // In YAML, a key that runs over several lines reads as its words.
  const field = mistake.field?.replaceAll("\n", " ");
  return [formatPlace(mistake), mistake.object, field, mistake.message].filter(Boolean).join(": ");
}
