// Says which field of an object is meant. The translator hands a `Field` down as it walks an object's spec, so that
// whatever finds a problem can say where it is.
import type { ObjectRef } from "./ref.ts";

/** The steps from the root of an object to one of its fields, such as `["spec", "rules", 0]`. */
export type FieldPath = readonly (string | number)[];

/** A field of one object. In a message, it prints as its path: `spec.rules[0].backendRefs[1]`. */
export class Field {
  private constructor(
    readonly object: ObjectRef,
    readonly path: FieldPath,
    /** Set by `printedAs`: the text that stands for the first `steps` of the path. */
    private readonly label?: { readonly text: string; readonly steps: number },
  ) {}

  /** Makes a field from its path. With no steps, it stands for the whole object. */
  static of(object: ObjectRef, ...path: FieldPath): Field {
    return new Field(object, path);
  }

  child(...steps: FieldPath): Field {
    return new Field(this.object, [...this.path, ...steps], this.label);
  }

  /** Another field of the same parent. */
  sibling(name: string): Field {
    return new Field(this.object, [...this.path.slice(0, -1), name], this.label);
  }

  /**
   * Returns the same field, but messages print `text` in place of its path. If `text` is empty, its children print only
   * the steps below it.
   */
  printedAs(text: string): Field {
    return new Field(this.object, this.path, { text, steps: this.path.length });
  }

  toString(): string {
    if (!this.label) return formatField(this.path);
    const { text, steps } = this.label;
    return formatField([...(text ? [text] : []), ...this.path.slice(steps)]);
  }
}

/** Prints a path, as in `spec.rules[0].name`. */
export function formatField(path: FieldPath): string {
  return path.map(formatStep).join("");
}

function formatStep(step: string | number, index: number): string {
  if (typeof step === "number") return `[${step}]`;
  return index === 0 ? step : `.${step}`;
}

/** Whether `path` is `parent`, or lies inside it. */
export function isWithin(path: FieldPath, parent: FieldPath): boolean {
  return parent.every((step, index) => path[index] === step);
}
