// What the YAML parser lets through, and would be misread or take for ever to expand.
import { type Document, isAlias, isMap, isScalar, isSeq, type ParsedNode, type YAMLMap } from "yaml";

export const MAX_ALIASES = 1000;
/** How many characters its aliases may add to a document. */
export const MAX_EXPANSION = 1024 * 1024;
export const MAX_DEPTH = 100;

export class Flaw extends Error {
  readonly offset: number;

  constructor(node: ParsedNode, message: string) {
    super(message);
    this.offset = node.range[0];
  }
}

function checkKeys(map: YAMLMap.Parsed, isMergeable: (node: unknown) => boolean): void {
  const seen = new Set<string>();
  for (const { key, value } of map.items) {
    if (!isScalar(key)) throw new Flaw(map, "a field's name must be plain text; render any {{ template }} first");
    if (key.source === "<<" || key.tag === "tag:yaml.org,2002:merge") {
      const sources = isSeq(value) ? value.items : [value];
      if (!sources.every(isMergeable)) throw new Flaw(key, '"<<" merges only maps; give it an alias of one');
    } else if (seen.has(key.source)) {
      throw new Flaw(key, 'this field is given twice; remove one, or put "---" between two objects');
    }
    seen.add(key.source);
  }
}

export function findFlaw(document: Document.Parsed): Flaw | undefined {
  const anchors = new Map<string, { node: ParsedNode; size: number }>();
  let aliases = 0;
  let added = 0;

  function check(node: ParsedNode | null, depth: number): void {
    if (!node) return;
    if (depth > MAX_DEPTH) throw new Flaw(node, `it is nested more than ${MAX_DEPTH} levels deep`);
    if (isAlias(node)) {
      const anchor = anchors.get(node.source);
      if (!anchor)
        throw new Flaw(node, 'this alias has no anchor before it; a value that starts with "*" must be in quotes');
      added += anchor.size;
      if (++aliases > MAX_ALIASES || added > MAX_EXPANSION)
        throw new Flaw(node, `a document may have ${MAX_ALIASES} aliases that add 1 MiB in all; split it or use fewer`);
      return;
    }

    // An anchor is unknown until its node ends, which rules out cycles.
    if (node.anchor) anchors.delete(node.anchor);
    const addedBefore = added;
    if (isSeq(node)) for (const item of node.items) check(item, depth + 1);
    if (isMap(node)) {
      for (const child of node.items.flatMap(({ key, value }) => [key, value])) check(child, depth + 1);
      checkKeys(node, (source) => isMap(isAlias(source) ? anchors.get(source.source)?.node : source));
    }
    if (node.anchor) anchors.set(node.anchor, { node, size: node.range[1] - node.range[0] + added - addedBefore });
  }

  try {
    check(document.contents, 0);
    return undefined;
  } catch (error) {
    if (error instanceof Flaw) return error;
    throw error;
  }
}
