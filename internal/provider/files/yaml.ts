// YAML or JSON text to plain values that remember their lines.
import {
  Composer,
  type CST,
  type Document,
  type ErrorCode,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  Parser,
  type YAMLError,
} from "yaml";
import type { FieldPath } from "./mistake.ts";
import { KUBECTL_SCALARS } from "./scalars.ts";
import { Flaw, inspect, MAX_DEPTH, TOO_DEEP } from "./soundness.ts";

export type Parsed =
  | { readonly value: unknown; lineOf(path: FieldPath): number }
  | { readonly error: string; readonly line: number };

const UNCLOSED = "look here and just above for wrong indentation, a missing colon, or a quote or bracket left open";
const STRAY_COLON = 'check the indentation, and quote any value that holds ": "';

/** The parser's own messages may quote the text, which may be a Secret's. */
const REMEDIES: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: "indent with spaces, not tabs",
  BAD_DQ_ESCAPE: "a backslash in double quotes starts an escape; double it, or use single quotes",
  BAD_SCALAR_START: "a value that starts with this character must be in quotes",
  BAD_ALIAS: 'a value that starts with "*" or "&" must be in quotes',
  BLOCK_AS_IMPLICIT_KEY: STRAY_COLON,
};

/** Some causes are plain from the line itself, and the parser's code for them would mislead. */
function remedyFor(code: ErrorCode, line: string): string {
  if (line.includes("\u00a0")) return "this line has a no-break space; replace it with a plain one";
  if (line.startsWith("```")) return "remove the Markdown fence";
  if (/^\s*\/[/*]/.test(line)) return 'a comment starts with "#"';
  return REMEDIES[code] ?? UNCLOSED;
}

/** Cuts a file before each "---", which cannot occur inside a document, so that each part can be parsed alone. */
export function splitDocuments(text: string, most = Infinity): string[] {
  const starts = [0];
  for (const start of documentStarts(text)) if (starts.push(start) > most) break;
  return starts.slice(0, most).map((start, index) => text.slice(start, starts[index + 1]));
}

/** After the first. jq prints JSON objects one after another with no "---" between them, and kubectl reads that too. */
function* documentStarts(text: string): Generator<number> {
  if (/^\s*\{\s*"/.test(text) && !/\n---\s/.test(text)) yield* objectStarts(text);
  else for (const { index } of text.matchAll(/\n---(?=\s)/g)) yield index + 1;
}

function* objectStarts(text: string): Generator<number> {
  let depth = 0;
  let isInString = false;
  let hasEnded = false;
  for (let at = 0; at < text.length; at++) {
    const char = text.charAt(at);
    if (isInString) {
      if (char === "\\") at++;
      isInString = char !== '"';
    } else if (char === "{") {
      if (depth++ === 0 && hasEnded) yield at;
    } else if (char === "}") hasEnded = --depth === 0;
    else if (char === '"') isInString = true;
    // It is YAML after all, whose quotes and comments can hide brackets.
    else if (char === "'" || char === "#") return;
  }
}

/** Where a field is written or, if it is missing or comes from an alias, its nearest parent. */
function offsetOf(document: Document.Parsed, path: FieldPath): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range[0] ?? 0;
  for (const step of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.source === String(step)) : undefined;
    node = isSeq(node) ? node.get(step, true) : pair?.value;
    const start = pair?.key ?? node;
    if (isNode(start) && start.range) offset = start.range[0];
  }
  return offset;
}

/** Stops early where reading on would only cost: each level of nesting takes memory, and each stray token an Error. */
function* tokensOf(text: string, lineCounter: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lineCounter.addNewLine);
  lineCounter.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === "error") return;
    }
    // The stack holds the document too, and the scalar that is being read.
    if (parser.stack.length > MAX_DEPTH + 2) throw new TooDeep(parser.offset);
  }
  yield* parser.end();
}

class TooDeep extends Error {
  constructor(readonly offset: number) {
    super(TOO_DEEP);
  }
}

/** `onExpansion` hears how many characters a document's aliases add, before they are written out. */
export function* parse(text: string, onExpansion?: (added: number) => void): Generator<Parsed> {
  const lineCounter = new LineCounter();
  const composer = new Composer({
    schema: "core",
    customTags: (tags) => [...KUBECTL_SCALARS, ...tags],
    merge: true,
    resolveKnownTags: false,
    logLevel: "silent",
    // The parser's check takes quadratic time; inspect has another.
    uniqueKeys: false,
  });
  const end = text.trimEnd().length;
  const lineAt = (offset: number): number => lineCounter.linePos(Math.min(offset, end)).line;

  function explain({ pos, code }: YAMLError): Parsed {
    const line = lineAt(pos[0]);
    const source = text.slice(lineCounter.lineStarts[line - 1], lineCounter.lineStarts[line]);
    return { error: `not valid YAML or JSON: ${remedyFor(code, source)}`, line };
  }

  function read(document: Document.Parsed): Parsed {
    const [error] = document.errors;
    if (error) return explain(error);
    const result = inspect(document);
    if (result instanceof Flaw) return { error: result.message, line: lineAt(result.offset) };
    onExpansion?.(result);
    return { value: document.toJS({ maxAliasCount: -1 }), lineOf: (path) => lineAt(offsetOf(document, path)) };
  }

  try {
    for (const document of composer.compose(tokensOf(text, lineCounter))) yield read(document);
    const [outsideAnyDocument] = composer.streamInfo().errors;
    if (outsideAnyDocument) yield explain(outsideAnyDocument);
  } catch (error) {
    if (!(error instanceof TooDeep)) throw error;
    yield { error: error.message, line: lineAt(error.offset) };
  }
}
