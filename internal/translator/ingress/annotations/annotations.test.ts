import { describe, expect, test } from "vitest";
import { TrafficPolicySpec } from "../../../../api/v1alpha1/traffic-policy.ts";
import { refTo } from "../../../object/ref.ts";
import { NGINX_PREFIX } from "../../../table/ingress.ts";
import { CONFIG_KEYS } from "../config-map.ts";
import { Findings } from "../findings.ts";
import type { Annotation } from "./definition.ts";
import * as is from "./parsers.ts";
import { readAnnotations, readDefaults } from "./read.ts";
import { ANNOTATION_GROUPS, ANNOTATIONS } from "./table.ts";

describe("the parsers", () => {
  test.each<[string, is.Parser<unknown>, Record<string, unknown>, string[]]>([
    ["boolean", is.boolean, { true: true, T: true, 1: true, False: false, 0: false }, ["yes", "on", "tRUE"]],
    ["count", is.count, { 0: 0, "007": 7 }, ["-1", "1.5", "60s", "1e3", "9999999999"]],
    ["size", is.size, { 0: 0, 100: 100, "1k": 1024, "8M": 8 * 2 ** 20, "2g": 2 ** 31 }, ["1mb", "1.5m", "m", "-1"]],
    ["oneOf", is.oneOf("GET", "Lax"), { get: "GET", LAX: "Lax" }, ["GE", "GET Lax"]],
    ["statusBetween", is.statusBetween(300, 308), { 300: 300, 308: 308 }, ["299", "309", "3xx"]],
    [
      "addressRanges",
      is.addressRanges,
      { "10.0.0.0/8, ::1 ,\n192.0.2.1": ["10.0.0.0/8", "::1", "192.0.2.1"], "::/128": ["::/128"] },
      [",", "10.0.0.0/33", "::/129", "10.0.0", "10.0.0.1,all", "10.0.0.1 10.0.0.2", "fe80::1%eth0", "10.0.0.1;"],
    ],
    ["hostname", is.hostname, { "A.test": "a.test", "*.a": "*.a" }, ["192.0.2.1", "a.*", "a..b", "~^a", "a:80"]],
    ["objectName", is.objectName, { a: "a", "a/b.c": "a/b.c" }, ["a/b/c", "/a", "../a", "A"]],
    ["url", is.url, { "$scheme://a": "$scheme://a" }, ["a/b", "ftp://a", "http://a b", "http://a\nb"]],
    ["oneLine", is.oneLine, { "a b": "a b" }, ["a\nb", "a\n", "a\0"]],
  ])("%s", (_, parser, valid, invalid) => {
    expect(Object.keys(valid).map((text) => parser.parse(text))).toEqual(Object.values(valid));
    expect(invalid.filter((text) => parser.parse(text) !== undefined)).toEqual([]);
  });
});

describe("the table", () => {
  const entries = Object.entries<Annotation>(ANNOTATIONS);
  const namesWhere = (holds: (entry: Annotation) => unknown) =>
    entries.filter(([, entry]) => holds(entry)).map(([name]) => name);

  test("has at least the 138 annotations of ingress-nginx 1.15, each in one group, and serves all but a few", () => {
    expect(entries.length).toBeGreaterThanOrEqual(138);
    expect(Object.values(ANNOTATION_GROUPS).flatMap(Object.keys)).toHaveLength(entries.length);
    expect(namesWhere(({ support }) => support === "notServed").length).toBeLessThan(20);
  });

  test("says why of each that is not served as it is, and names only fields that exist", () => {
    expect(namesWhere(({ support, note }) => support !== "served" && !note?.endsWith("."))).toEqual([]);
    const fields = ["route", ...Object.keys(TrafficPolicySpec["properties"])];
    expect(namesWhere(({ becomes }) => becomes && !fields.includes(becomes))).toEqual([]);
  });

  test("reads each key of the ConfigMap in one place", () => {
    const keys = [...entries.flatMap(([, { configKey }]) => configKey ?? []), ...Object.keys(CONFIG_KEYS)];
    expect(new Set(keys).size).toBe(keys.length);
  });
});

describe("reading", () => {
  const ingress = refTo("Ingress", { namespace: "shop", name: "web" });

  function read(name: string, text: string, waived: string[] = []) {
    const findings = new Findings(ingress, waived);
    const values = readAnnotations({ [NGINX_PREFIX + name]: text, "example.com/auth-type": "x" }, findings);
    return [values, ...findings.problems.map(({ reason }) => reason)];
  }

  test.each([
    ["proxy-read-timeout", " 5\n", [{ "proxy-read-timeout": 5 }]],
    ["auth-url", "", [{}]],
    ["proxy-read-timeout", "5s", [{}, "NotServed"]],
    ["constructor", "a", [{}, "NotServed"]],
    ["load-balance", "ewma", [{ "load-balance": "ewma" }, "ServedDifferently"]],
    ["enable-modsecurity", "false", [{ "enable-modsecurity": "false" }]],
    ["enable-modsecurity", "maybe", [{ "enable-modsecurity": "maybe" }, "PathClosed"]],
    ["auth-url", "sso/check", [{}, "PathClosed"]],
    ["denylist-source-range", "10.0.0.0/8,x", [{}, "PathClosed"]],
  ])("%s: %j", (name, text, expected) => expect(read(name, text)).toEqual(expected));

  test("a waiver covers only the annotation that it names, and still leaves a note", () => {
    expect(read("auth-type", "digest", ["auth-url"])).toEqual([{}, "PathClosed"]);
    expect(read("auth-type", "digest", ["auth-type"])).toEqual([{}, "ServedDifferently"]);
  });

  test("the ConfigMap gives defaults only by its own keys", () => {
    const data = { "global-auth-url": "http://a.invalid", "auth-url": "http://b.invalid", "rewrite-target": "/" };
    expect(readDefaults(data, new Findings(ingress, []))).toEqual({ "auth-url": "http://a.invalid" });
  });
});
