// Parses the YAML or JSON of a manifest file into plain values, the way that kubectl reads it, and can tell on which
// line each field is written. A syntax error comes back as a message with a remedy, which never quotes the text.
//
// It drives the `yaml` library's three stages (Lexer, Parser, Composer) itself, so that it can stop early on input that
// would take too much time or memory.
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
import type { FieldPath } from "../../object/field.ts";
import { KUBECTL_SCALARS } from "./scalars.ts";
import { BadYaml, checkDocument, MAX_DEPTH, TOO_DEEP } from "./yaml-checks.ts";

/** One document: its value and a way to find the line of a field, or else why it cannot be read. */
export type Parsed =
  | { readonly value: unknown; lineOf(path: FieldPath): number }
  | { readonly error: string; readonly line: number };

/** The advice for a syntax error that `REMEDIES` has no entry for. It lists the usual causes. */
const GENERAL_REMEDY =
  "look here and just above for wrong indentation, a missing colon, or a quote or bracket left open";
const STRAY_COLON = 'check the indentation, and quote any value that holds ": "';

/** What to say for each of the parser's error codes. Its own messages may quote the text, which may be a Secret's. */
const REMEDIES: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: "indent with spaces, not tabs",
  BAD_DQ_ESCAPE: "a backslash in double quotes starts an escape; double it, or use single quotes",
  BAD_SCALAR_START: "a value that starts with this character must be in quotes",
  BAD_ALIAS: 'a value that starts with "*" or "&" must be in quotes',
  BLOCK_AS_IMPLICIT_KEY: STRAY_COLON,
};

/**
 * Returns the advice for a syntax error on `line`. The line's text is checked first, for causes that the parser's error
 * code would misdescribe.
 */
function remedyFor(code: ErrorCode, line: string): string {
  if (line.includes("\u00a0")) return "this line has a no-break space; replace it with a plain one";
  if (line.startsWith("```")) return "remove the Markdown fence";
  const startsWithCStyleComment = /^\s*\/[/*]/.test(line);
  if (startsWithCStyleComment) return 'a comment starts with "#"';
  return REMEDIES[code] ?? GENERAL_REMEDY;
}

/**
 * Splits a file into the texts of its documents, so that each can be parsed and cached alone. YAML is cut before each
 * "---" line, which cannot occur inside a document, and a stream of JSON objects before each object. It returns at most
 * `limit` texts.
 */
export function splitDocuments(text: string, limit = Infinity): string[] {
  const starts = [0];
  for (const start of documentStarts(text)) {
    starts.push(start);
    if (starts.length > limit) break;
  }
  return starts.slice(0, limit).map((start, index) => text.slice(start, starts[index + 1]));
}

/**
 * Yields the offset of each document after the first. jq prints JSON objects one after another with no "---" between
 * them, and kubectl reads that too.
 */
function* documentStarts(text: string): Generator<number> {
  const startsLikeJson = /^\s*\{\s*"/.test(text);
  const isJsonStream = startsLikeJson && !/\n---\s/.test(text);
  if (isJsonStream) yield* jsonObjectStarts(text);
  else for (const { index } of text.matchAll(/\n---(?=\s)/g)) yield index + 1;
}

/** Yields the offset of each top-level JSON object after the first, by counting braces outside strings. */
function* jsonObjectStarts(text: string): Generator<number> {
  let depth = 0;
  let isInString = false;
  let hasClosedAnObject = false;
  for (let at = 0; at < text.length; at++) {
    const char = text.charAt(at);
    if (isInString) {
      // A backslash escapes the next character, which may be a quote.
      if (char === "\\") at++;
      isInString = char !== '"';
    } else if (char === "{") {
      if (depth === 0 && hasClosedAnObject) yield at;
      depth++;
    } else if (char === "}") {
      depth--;
      hasClosedAnObject = depth === 0;
    } else if (char === '"') {
      isInString = true;
    } else if (char === "'" || char === "#") {
      // JSON has neither outside a string, so this is YAML. Its single quotes and comments may hold braces, which
      // would be miscounted, so the rest of the text stays in one piece.
      return;
    }
  }
}

/**
 * Returns the offset in the text of a field. If the field is missing or comes from an alias, it returns that of the
 * nearest parent that is written out.
 */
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

/**
 * Yields the parser's tokens. It stops at the first misplaced token, since the library would make an Error for every
 * further one, and throws `BadYaml` if the nesting is too deep, since each level takes memory.
 */
function* tokensOf(text: string, lineCounter: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lineCounter.addNewLine);
  lineCounter.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === "error") return;
    }
    // The 2 allows for the document and the scalar that is being read, which are on the stack too.
    if (parser.stack.length > MAX_DEPTH + 2) throw new BadYaml(parser.offset, TOO_DEEP);
  }
  yield* parser.end();
}

/**
 * Parses the text, and yields each of its documents. `onExpansion` is called with the number of characters that a
 * document's aliases will add. That happens before they are expanded, so it can throw to prevent the expansion.
 */
export function* parse(text: string, onExpansion?: (added: number) => void): Generator<Parsed> {
  const lineCounter = new LineCounter();
  const composer = new Composer({
    schema: "core",
    customTags: (tags) => [...KUBECTL_SCALARS, ...tags],
    merge: true,
    resolveKnownTags: false,
    logLevel: "silent",
    // The library's check for duplicate keys takes quadratic time, so `checkDocument` checks for them instead.
    uniqueKeys: false,
  });
  // An error at the very end of the text is reported on the last line that is not blank.
  const end = text.trimEnd().length;
  const lineAt = (offset: number): number => lineCounter.linePos(Math.min(offset, end)).line;

  function describeSyntaxError({ pos, code }: YAMLError): Parsed {
    const line = lineAt(pos[0]);
    const source = text.slice(lineCounter.lineStarts[line - 1], lineCounter.lineStarts[line]);
    return { error: `not valid YAML or JSON: ${remedyFor(code, source)}`, line };
  }

  function read(document: Document.Parsed): Parsed {
    const [error] = document.errors;
    if (error) return describeSyntaxError(error);
    const errorOrAddedChars = checkDocument(document);
    if (errorOrAddedChars instanceof BadYaml)
      return { error: errorOrAddedChars.message, line: lineAt(errorOrAddedChars.offset) };
    onExpansion?.(errorOrAddedChars);
    // -1 turns off the library's limit on aliases. `checkDocument` has already limited their number and their size.
    return { value: document.toJS({ maxAliasCount: -1 }), lineOf: (path) => lineAt(offsetOf(document, path)) };
  }

  try {
    for (const document of composer.compose(tokensOf(text, lineCounter))) yield read(document);
    const [outsideAnyDocument] = composer.streamInfo().errors;
    if (outsideAnyDocument) yield describeSyntaxError(outsideAnyDocument);
  } catch (error) {
    if (!(error instanceof BadYaml)) throw error;
    yield { error: error.message, line: lineAt(error.offset) };
  }
}
