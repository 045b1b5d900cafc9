// Splits a snippet of nginx's configuration into its directives. Nothing here knows what they mean.

export interface Directive {
  readonly name: string;
  readonly args: readonly string[];
  /** The directives between its braces, if it has a block. */
  readonly block?: readonly Directive[];
}

/** Matches space, a comment, punctuation, a quoted word, or a bare word, in which `${name}` may stand. */
const TOKEN =
  /\s+|#.*|([;{}])|"((?:[^"\\]|\\[^])*)"|'((?:[^'\\]|\\[^])*)'|((?:\$\{\w+\}|[^\s;{}"'])(?:\$\{\w+\}|[^\s;{])*)/y;

const ESCAPES: Readonly<Record<string, string>> = { n: "\n", r: "\r", t: "\t" };

/** Returns the directives, or undefined if nginx could not read the text either. */
export function parseDirectives(text: string): Directive[] | undefined {
  const outermost: Directive[] = [];
  const openBlocks = [outermost];
  let words: string[] = [];
  for (TOKEN.lastIndex = 0; TOKEN.lastIndex < text.length;) {
    const match = TOKEN.exec(text);
    if (!match) return undefined;
    const [, punctuation, doubleQuoted, singleQuoted, bare] = match;
    const word = doubleQuoted ?? singleQuoted ?? bare;
    if (word !== undefined)
      words.push(word.replace(/\\([nrt"'\\])/g, (_, character: string) => ESCAPES[character] ?? character));
    if (!punctuation) continue;

    const [name, ...args] = words;
    words = [];
    if (punctuation === "}") {
      if (name !== undefined || openBlocks.length === 1) return undefined;
      openBlocks.pop();
      continue;
    }
    if (name === undefined) return undefined;
    const block = punctuation === "{" ? [] : undefined;
    openBlocks.at(-1)?.push({ name, args, block });
    if (block) openBlocks.push(block);
  }
  return words.length === 0 && openBlocks.length === 1 ? outermost : undefined;
}
