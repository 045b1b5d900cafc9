// How common backends read a request, and which rule each reading falls under. It shares no code with Postern.
import { unescape } from "node:querystring";

export interface Rule {
  readonly type: "Exact" | "PathPrefix" | "RegularExpression";
  readonly path: string;
  readonly method?: string;
  readonly query?: readonly [name: string, value: string];
  /** The API key that its policy demands, if it has one. */
  readonly key?: number;
}

export interface Request {
  readonly method: string;
  readonly url: string;
  readonly override?: string;
}

type Step = (path: string) => string;

const keep: Step = (path) => path;
const dropParameters: Step = (path) => path.replace(/;[^/]*/g, "");

/** As a URL parser does. */
const dropHost: Step = (path) => path.replace(/^\/\/+[^/]*/, "");

/** A backend takes one step from each row, in this order. */
const STEPS: readonly (readonly Step[])[] = [
  [keep, dropParameters, dropHost],
  [keep, unescape, (path) => unescape(unescape(path))],
  [keep, (path) => dropParameters(path.replaceAll("\\", "/")), (path) => path.replace(/[?#].*/s, "")],
];

const DECODINGS: readonly Step[] = STEPS.reduce(
  (sofar, row) => sofar.flatMap((before) => row.map((step) => (path: string) => resolve(step(before(path))))),
  [keep],
);

function resolve(path: string): string {
  const kept: string[] = [];
  for (const segment of path.split("/")) {
    if (segment === "..") kept.pop();
    else if (segment !== "" && segment !== ".") kept.push(segment);
  }
  // The case of an escape's digits means nothing, even to a backend that does not decode it.
  return `/${kept.join("/")}`.replace(/%[0-9a-f]{2}/gi, (escape) => escape.toUpperCase());
}

/** The Gateway API's order, with patterns between exact paths and prefixes. The sort is stable. */
function inOrder(rules: readonly Rule[]): Rule[] {
  const rank = ({ type, path, method, query }: Rule) =>
    ["PathPrefix", "RegularExpression", "Exact"].indexOf(type) * 1e6 +
    (type === "PathPrefix" && path === "/" ? 0 : path.length) * 4 +
    (method ? 2 : 0) +
    (query ? 1 : 0);
  return rules.toSorted((a, b) => rank(b) - rank(a));
}

/** Every rule that some backend would put the request under. */
export function rulesOver(rules: readonly Rule[], { method, url, override }: Request): Set<Rule> {
  const [, path = "", query = ""] = /^([^?]*)\??(.*)$/.exec(url)!;
  const methods = [method, ...(method === "HEAD" ? ["GET"] : []), ...(method === "POST" && override ? [override] : [])];
  const parameters = [...new URLSearchParams(query)];
  const found = new Set<Rule>();
  for (const decode of DECODINGS) {
    for (const fold of [keep, (text: string) => text.toLowerCase()]) {
      const decoded = fold(decode(path));
      const byPath = inOrder(rules).filter(({ type, path: value }) => {
        if (type === "RegularExpression") {
          const pattern = new RegExp(`^(?:${value})$`, fold === keep ? "s" : "si");
          return pattern.test(decoded) || pattern.test(`${decoded}/`);
        }
        const literal = fold(decode(value));
        return decoded === literal || (type === "PathPrefix" && (literal === "/" || decoded.startsWith(`${literal}/`)));
      });
      for (const read of methods) {
        for (const values of [new Map(parameters), new Map(parameters.toReversed())]) {
          const rule = byPath.find(
            (each) => (each.method ?? read) === read && (!each.query || values.get(each.query[0]) === each.query[1]),
          );
          if (rule) found.add(rule);
        }
      }
    }
  }
  return found;
}
