import type { Random } from "../support/awkward/random.ts";
import type { Request, Rule } from "./reference.ts";

export const KEYS = [0, 1, 2];

const SEGMENTS = ["admin", "api", "Docs", "caf%C3%A9", "a@b", "v1.0"];
const PATTERNS = [
  "/api/[^/]+/admin",
  String.raw`.*\.php`,
  "/(admin|api)/.*",
  "/[a-z]+/a@b",
  "/[A-Z][a-z]+",
  "/api/[a-z]*/admin/x",
  "/api/[a-z]*/Docs",
  "/api.admin",
  "/(api|Docs)/admin",
  String.raw`/v1\.0/ap[a-z]`,
];
/** No rule has these, or anything like them. */
const FAR = ["shop", "x%2Fy", "th%c3%a9", "item;v=2", "Two%20Words"];

export function generateRules(random: Random): Rule[] {
  const literal = () => random.some(2, () => `/${random.pick(SEGMENTS)}`).join("");
  const rule = (): Rule => {
    const type = random.pick(["PathPrefix", "PathPrefix", "PathPrefix", "Exact", "RegularExpression"] as const);
    return {
      type,
      path: type === "RegularExpression" ? random.pick(PATTERNS) : literal(),
      method: random.chance(0.2) ? random.pick(["GET", "POST", "DELETE"]) : undefined,
      query: random.chance(0.15) ? ["view", random.pick(["all", "mine"])] : undefined,
      key: random.chance(0.55) ? random.pick(KEYS) : undefined,
    };
  };
  return [...random.some(5, rule), { type: "PathPrefix", path: "/", key: random.chance(0.25) ? 0 : undefined }];
}

function respell(random: Random, text: string): string {
  const escape = (character: string) => Buffer.from(character).toString("hex").replace(/../g, "%$&");
  const ways = [
    (character: string) => character.toUpperCase(),
    (character: string) => character.toLowerCase(),
    escape,
    (character: string) => escape(character).toUpperCase(),
    (character: string) => escape(character).replaceAll("%", "%25"),
  ];
  const spelled = [...decodeURIComponent(text)].map((each) => (random.chance(0.15) ? random.pick(ways)(each) : each));
  return spelled.join("").replace(/[^!-~]/g, encodeURIComponent);
}

const SEPARATORS = ["%2F", "%2f", "%5C", "%252F", "//", ";x/", "/;x/", "%3Bx/", "/.%2F", "/%2e/", "\\"];
const DETOURS = ["//x", "//api", "/x%2F..", "/x/..%3B", "/api/..%2F.", "/Docs/%252e%252e", "/admin%5C.."];
const ENDS = ["/", ";jsessionid=1", "%2F", "%3F.php", "%23", "/x", "/x.php", ".PHP"];
const QUERIES = ["view=all", "view=mine", "%76iew=all", "view=%6Dine", "view=all&view=mine", "view=mine&a=b&view=all"];

/** A spelling of something like one of the rules' requests. */
export function generateRequest(random: Random, rules: readonly Rule[]): Request {
  const like = random.pick(rules);
  const others = random.some(3, () => random.pick([...SEGMENTS, "x"]));
  const segments = like.type === "RegularExpression" || like.path === "/" ? others : like.path.split("/").slice(1);
  const sometimes = (choices: readonly string[], chance: number, otherwise = "") =>
    random.chance(chance) ? random.pick(choices) : otherwise;
  const path = segments
    .map((segment) => sometimes(DETOURS, 0.08) + sometimes(SEPARATORS, 0.2, "/") + respell(random, segment))
    .join("");
  const method = random.pick(["GET", "GET", "HEAD", "POST", "DELETE"]);
  return {
    method,
    url: `/${path.replace(/^\//, "")}${sometimes(ENDS, 0.35)}${sometimes(QUERIES, 0.4).replace(/^./, "?$&")}`,
    override: method === "POST" && random.chance(0.4) ? random.pick(["GET", "DELETE"]) : undefined,
  };
}

/** An oddly spelled request that no decoding brings near a rule other than the one for `/`. */
export function generateFarRequest(random: Random): Request {
  return { method: "GET", url: `/shop${random.some(3, () => `/${random.pick(FAR)}`).join("")}?q=%2F;a+b` };
}
