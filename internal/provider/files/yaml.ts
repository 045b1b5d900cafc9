// YAML or JSON text to plain values that remember their lines.
import { type Document, type ErrorCode, isMap, isNode, isScalar, isSeq, LineCounter, parseAllDocuments } from "yaml";
import type { FieldPath } from "./mistake.ts";
import { KUBECTL_SCALARS } from "./scalars.ts";
import { findFlaw } from "./soundness.ts";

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
  RESOURCE_EXHAUSTION: "it is nested too deeply",
};

/** Some causes are plain from the line itself, and the parser's code for them would mislead. */
function remedyFor(code: ErrorCode, line: string): string {
  if (line.includes("\u00a0")) return "this line has a no-break space; replace it with a plain one";
  if (line.startsWith("```")) return "remove the Markdown fence";
  if (/^\s*\/[/*]/.test(line)) return 'a comment starts with "#"';
  return REMEDIES[code] ?? UNCLOSED;
}

/** Cuts a file before each "---", which cannot occur inside a document, so that each part can be parsed alone. */
export function splitDocuments(text: string): string[] {
  return text.split(/(?<=\n)(?=---\s)/);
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

export function parse(text: string): Parsed[] {
  const lineCounter = new LineCounter();
  const documents = parseAllDocuments(text, {
    lineCounter,
    schema: "core",
    customTags: (tags) => [...KUBECTL_SCALARS, ...tags],
    merge: true,
    resolveKnownTags: false,
    prettyErrors: false,
    logLevel: "silent",
    // The parser's check takes quadratic time; findFlaw has another.
    uniqueKeys: false,
  });
  const lineAt = (offset: number): number => lineCounter.linePos(Math.min(offset, text.trimEnd().length)).line;

  return documents.map((document) => {
    const [error] = document.errors;
    if (error) {
      const line = lineAt(error.pos[0]);
      const source = text.slice(lineCounter.lineStarts[line - 1], lineCounter.lineStarts[line]);
      return { error: `not valid YAML or JSON: ${remedyFor(error.code, source)}`, line };
    }
    const flaw = findFlaw(document);
    if (flaw) return { error: flaw.message, line: lineAt(flaw.offset) };
    return { value: document.toJS({ maxAliasCount: -1 }), lineOf: (path) => lineAt(offsetOf(document, path)) };
  });
}
