// As `match-keys.ts`, but for what a backend may read: two matches are related if a request of one could be read as the other's.
import type { HttpMatch } from "../../../ir/http.ts";
import { outlineOf, WILDCARDS } from "../../regex-syntax.ts";
import { addSegments, END, type MatchKeys, startOf } from "../match-keys.ts";
import { prefixesOf } from "../overlap.ts";
import { onceEach } from "../../once-each.ts";

export interface DecodedKeys {
  /** The whole segments that every path begins with, in a form that is equal for any two spellings. */
  readonly prefix: string;
  /** Of that prefix alone. */
  readonly ofPrefix: MatchKeys;
  /** Of the path and the method. */
  readonly ofRequest: MatchKeys;
  /** Of headers and the query. They hold only for a request in which none of those is repeated. */
  readonly ofValues: MatchKeys;
}

/** The start of a pattern's outline that no decoding changes, and in which every segment therefore stays in its place. */
const STABLE_START = new RegExp(String.raw`^(?:/(?!/)|[\w~${WILDCARDS.word}-]|\.(?=[\w~-]))*`);

export const decodedKeysOf = onceEach((match: HttpMatch): DecodedKeys => {
  const { path, method } = match;
  const prefix = decoded(prefixesOf(match).at(-1) ?? "");
  const isExact = path.type === "exact";
  const ofPrefix = new Map([["path", startOf(`${prefix}/${isExact ? "" : WILDCARDS.any}`)]]);

  const ofRequest = new Map(ofPrefix);
  const stable = path.type === "regex" ? (STABLE_START.exec(outlineOf(path.value))?.[0] ?? "") : "";
  // An exact path has an empty segment after its last, which is related to no segment of a longer path.
  const outline = stable.startsWith(`${prefix}/`) ? stable : `${prefix}/${isExact ? "/" : ""}`;
  if (outline === stable) ofRequest.set("path", startOf(stable + WILDCARDS.any));
  addSegments(ofRequest, outline);
  // A POST can name any other method, and a HEAD runs the handler for GET.
  if (method && method !== "POST") ofRequest.set("method", (method === "HEAD" ? "GET" : method) + END);

  return { prefix, ofPrefix, ofRequest, ofValues: valueKeysOf(match) };
});

function decoded(prefix: string): string {
  const [path = ""] = prefix
    .replace(/(?:%(?:25)*[0-9a-f]{2})+/gi, (run) =>
      Buffer.from(run.replace(/%(?:25)*(?=[0-9a-f]{2})/gi, ""), "hex").toString(),
    )
    .split(/[?#]/, 1);
  return path
    .toLowerCase()
    .split(/[/\\]/)
    .map((segment) => segment.replace(/;.*/s, "").replace(/(?<![.\s])[.\s]+$/, ""))
    .map((segment) => segment && `/${segment}`)
    .join("");
}

/** Only values that are no list, and that no decoding changes. `otherThan` compares up to 100 characters. */
function valueKeysOf({ headers = [], queryParams = [] }: HttpMatch): MatchKeys {
  const keys = new Map<string, string>();
  for (const { name, type, value } of headers)
    if (type === "exact" && name !== "host" && /^[!-+\--~]{1,100}$/.test(value))
      keys.set(`header ${name}`, value.toLowerCase() + END);
  for (const { name, type, value } of queryParams)
    if (type === "exact" && /^[\w.~-]+$/.test(value)) keys.set(`query ${name}`, value.toLowerCase() + END);
  return keys;
}
