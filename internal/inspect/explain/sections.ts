// The form of output that is meant for people: titled sections of lines, each with a tone that the terminal and the
// dashboard turn into a colour. The browser's code uses these types too, so this file imports nothing.

export interface Line {
  readonly text: string;
  /** A detail belongs to the line above it. */
  readonly tone?: "good" | "bad" | "warning" | "detail";
}

export interface Section {
  readonly title: string;
  readonly lines: readonly Line[];
}
