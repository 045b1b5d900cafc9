import { describe, expect, test } from "vitest";
import { readSnippet } from "./meaning.ts";
import { parseDirectives } from "./syntax.ts";

describe("syntax", () => {
  test("quotes, comments, variables in braces and blocks", () => {
    expect(parseDirectives(`a "b; {" 'c\\'' \${d}e f#g; # h;\nlocation / { i; }`)).toEqual([
      { name: "a", args: ["b; {", "c'", "${d}e", "f#g"] },
      { name: "location", args: ["/"], block: [{ name: "i", args: [] }] },
    ]);
  });

  test.each(["a", 'a "b;', "a {", "}", "a { b }", ";", "a; } server { b;"])("%j is not valid", (text) =>
    expect(parseDirectives(text)).toBeUndefined(),
  );
});

describe("meaning", () => {
  /** Only what it has found. */
  const meaningOf = (text: string) =>
    Object.fromEntries(Object.entries(readSnippet(text, new Map())).filter(([, value]) => String(value ?? "")));
  const a = (template: string) => [{ name: "A", template }];

  test.each([
    ["proxy_set_header A $remote_addr;", { requestHeaders: a("{ClientAddress}") }],
    ['more_set_input_headers "A: b";', { inputHeaders: a("b") }],
    ['more_set_headers "A: b: c";', { responseHeaders: a("b: c") }],
    ['more_clear_headers "A: b";', { responseHeaders: a("") }],
    ["proxy_hide_header A;", { responseHeaders: a("") }],
    ["add_header A b;", { successHeaders: a("b") }],
    ["add_header A b always;", { addedHeaders: a("b") }],
    ["proxy_set_header Upgrade $http_upgrade; proxy_http_version 1.1; gzip on;", {}],
    ["deny all;", { respond: { statusCode: 403 } }],
    ['return 200 "ok"; return 404;', { respond: { statusCode: 200, body: "ok" } }],
    ["return https://a$request_uri;", { respond: { statusCode: 302, location: "https://a{URI}" } }],
    ["return 301 /a;", { respond: { statusCode: 301, location: "{Scheme}://{Host}/a" } }],
    ["rewrite ^/(.*)$ https://a/$1 permanent;", { respond: { statusCode: 301, location: "https://a{URI}" } }],
    ["rewrite ^ https://a/? redirect;", { respond: { statusCode: 302, location: "https://a/" } }],
    ["location /a.b { deny all; }", { locations: [{ pattern: String.raw`/a\.b.*`, respond: { statusCode: 403 } }] }],
    ["location = /a { deny all; return 404; }", { locations: [{ pattern: "/a", respond: { statusCode: 404 } }] }],
  ])("%s", (text, expected) => expect(meaningOf(text)).toEqual(expected));

  test.each([
    "allow 10.0.0.0/8; deny all;",
    "deny 10.0.0.1;",
    "if ($http_a) { return 403; }",
    "limit_except GET { deny all; }",
    "auth_request /auth;",
    "internal;",
    "access_by_lua_block { ngx.exit(403) }",
    "proxy_set_header A $ssl_client_s_dn;",
    String.raw`proxy_set_header A "b\r\nC: d";`,
    'more_set_headers -s 404 "A: b";',
    'more_set_input_headers -r "A: b";',
    'more_clear_input_headers "X-*";',
    "return 200 $host;",
    "rewrite ^/$ /a? permanent;",
    "rewrite ^/old(.*) /new$1 break;",
    "location /a { proxy_pass http://a; }",
    "location /a { }",
    "location ~ (?<=a)b { deny all; }",
    "location @ /a { deny all; }",
    "gzip { deny all; }",
  ])("%s is not understood", (text) => expect(meaningOf(text)).toHaveProperty("fault"));
});
