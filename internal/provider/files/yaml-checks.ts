// Checks a parsed YAML document for what the parser lets through, and that would be misread or take too long to expand:
// repeated keys, templates, bad merges, deep nesting and too many aliases. It runs before the document is turned into
// plain values.
import { type Document, isAlias, isMap, isScalar, isSeq, type ParsedNode, type YAMLMap } from "yaml";

/** How many aliases a document may have, and also how many anchors. */
export const MAX_ALIASES = 1000;
/** How many characters its aliases may add to a document. */
const MAX_EXPANSION = 1024 * 1024;
/** How deeply a document may be nested, with its aliases written out. */
export const MAX_DEPTH = 100;
export const TOO_DEEP = `it is nested more than ${MAX_DEPTH} levels deep`;

/** Thrown to stop reading a document. It goes no further than `parse`, which reports its message and its line. */
export class BadYaml extends Error {
  constructor(
    /** In characters from the start of the text. */
    readonly offset: number,
    message: string,
  ) {
    super(message);
  }
}

function badNode(node: ParsedNode, message: string): BadYaml {
  return new BadYaml(node.range[0], message);
}

function childrenOf(node: ParsedNode): (ParsedNode | null)[] {
  if (isMap(node)) return node.items.flatMap(({ key, value }) => [key, value]);
  return isSeq(node) ? node.items : [];
}

/** Throws if a map has a key that is not a scalar, a key twice, or a merge ("<<") of something that is not a map. */
function checkKeys(map: YAMLMap.Parsed, isMergeable: (node: unknown) => boolean): void {
  const seen = new Set<string>();
  for (const { key, value } of map.items) {
    if (!isScalar(key)) throw badNode(map, "a field's name must be plain text; render any {{ template }} first");
    if (key.source === "<<" || key.tag === "tag:yaml.org,2002:merge") {
      const sources = isSeq(value) ? value.items : [value];
      if (!sources.every(isMergeable)) throw badNode(key, '"<<" merges only maps; give it an alias of one');
    } else if (seen.has(key.source)) {
      throw badNode(key, 'this field is given twice; remove one, or put "---" between two objects');
    }
    seen.add(key.source);
  }
}

/** Returns the first thing that is wrong or, if nothing is, how many characters the document's aliases add. */
export function checkDocument(document: Document.Parsed): BadYaml | number {
  // For each anchor so far: the characters (`size`) and the levels of nesting (`height`) that an alias of it adds.
  const anchors = new Map<string, { node: ParsedNode; size: number; height: number }>();
  let anchorCount = 0;
  let aliases = 0;
  let added = 0;

  /** Returns how many levels lie below the node, with its aliases written out. */
  function check(node: ParsedNode | null, depth: number): number {
    if (!node) return 0;
    if (depth > MAX_DEPTH) throw badNode(node, TOO_DEEP);
    if (isAlias(node)) {
      const anchor = anchors.get(node.source);
      if (!anchor)
        throw badNode(node, 'this alias has no anchor before it; a value that starts with "*" must be in quotes');
      added += anchor.size;
      aliases++;
      if (aliases > MAX_ALIASES || added > MAX_EXPANSION)
        throw badNode(node, `a document may have ${MAX_ALIASES} aliases that add 1 MiB in all; split it or use fewer`);
      if (depth + anchor.height > MAX_DEPTH) throw badNode(node, TOO_DEEP);
      return anchor.height;
    }

    // An anchor is unknown until its node ends, which rules out cycles.
    if (node.anchor) anchors.delete(node.anchor);
    const addedBefore = added;
    const height = childrenOf(node).reduce((most, child) => Math.max(most, 1 + check(child, depth + 1)), 0);
    if (isMap(node)) checkKeys(node, (source) => isMap(isAlias(source) ? anchors.get(source.source)?.node : source));
    if (node.anchor) {
      anchorCount++;
      // Anchors are limited too, because the library resolves each alias by going through every anchor.
      if (anchorCount > MAX_ALIASES)
        throw badNode(node, `a document may have ${MAX_ALIASES} anchors; split it or use fewer`);
      anchors.set(node.anchor, { node, height, size: node.range[1] - node.range[0] + added - addedBefore });
    }
    return height;
  }

  try {
    check(document.contents, 0);
    return added;
  } catch (error) {
    if (error instanceof BadYaml) return error;
    throw error;
  }
}
