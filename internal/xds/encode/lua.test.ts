// A script names its constants itself, since nothing is spliced into it. These tests hold them to the TypeScript's values.
import { ECDH, hash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { MIN_RSA_BITS } from "../../ir/access-rules.ts";
import { LIMIT_STATE_HEADER } from "../../ir/shared-limits.ts";
import { REDACTED } from "../dump/redact.ts";
import {
  CHALLENGE_HEADER,
  IDENTITY_IN_HEADER,
  KEY_HEADER as STORE_KEY_HEADER,
  KEY_IN_HEADER,
} from "./access/credential-store.ts";
import { EXEMPT_METADATA } from "./access/exemption.ts";
import {
  CLIENT_HEADER,
  CONSUMED_HEADER,
  LOGIN_COOKIES_HEADER,
  REWRITTEN_HEADER,
  SCHEME_HEADER,
  VERIFIED_HEADER,
} from "./access/headers.ts";
import { WAIT_SECONDS } from "./access/jwks-cache.ts";
import { FAILURE, TOKEN_IN_HEADER } from "./access/jwt.ts";
import { JWT_METADATA } from "./access/jwt-claims.ts";
import { ID_TOKEN, ID_TOKEN_HEADER, SCRIPT_HEADER } from "./access/oidc-session.ts";
import { KEY_HEADER as RATE_KEY_HEADER, MAX_KEYS } from "./access/rate-limit-filter.ts";
import { USER_HEADER, USER_METADATA } from "./access/verified-user.ts";
import { ADMIN_CLUSTER, DRAIN_HEADER, PAUSE_CLUSTER, PAUSE_SECONDS } from "./drain.ts";
import { LISTED, TO_REMOVE } from "./http/auth-server.ts";
import { LOGIN_COOKIE_KINDS, LOGIN_COOKIES } from "./http/login-cookies.ts";
import { RESPONSE_FLAGS_HEADER } from "./http/retry-budget.ts";

const INTERNAL = new URL("../../", import.meta.url);
const SOURCES = readdirSync(INTERNAL, { recursive: true, encoding: "utf8" })
  .filter((path) => path.endsWith(".lua"))
  .map((path) => readFileSync(new URL(path, INTERNAL), "utf8"));

/** What follows `local NAME =` in each script that has such a line. */
function luaValues(name: string): string[] {
  return SOURCES.flatMap((source) => source.match(new RegExp(`^local ${name} = (.*)$`, "m"))?.[1] ?? []);
}

test.each<[luaName: string, value: string | number]>([
  ["ADMIN_CLUSTER", ADMIN_CLUSTER],
  ["CHALLENGE_HEADER", CHALLENGE_HEADER],
  ["CLIENT_HEADER", CLIENT_HEADER],
  ["CONSUMED_HEADER", CONSUMED_HEADER],
  ["DRAIN_HEADER", DRAIN_HEADER],
  ["EXEMPT_METADATA", EXEMPT_METADATA],
  ["FAILURE_KEY", FAILURE],
  ["FLAGS_HEADER", RESPONSE_FLAGS_HEADER.header.key],
  ["ID_TOKEN_HEADER", ID_TOKEN_HEADER],
  ["ID_TOKEN_KEY", ID_TOKEN],
  ["IDENTITY_IN_HEADER", IDENTITY_IN_HEADER],
  ["JWT_METADATA", JWT_METADATA],
  ["KEY_IN_HEADER", KEY_IN_HEADER],
  ["LIMIT_STATE_HEADER", LIMIT_STATE_HEADER],
  ["LISTED_HEADER", LISTED],
  ["LOGIN_COOKIES_HEADER", LOGIN_COOKIES_HEADER],
  ["MAX_RATE_KEYS", MAX_KEYS],
  ["MIN_RSA_BITS", MIN_RSA_BITS],
  ["PAUSE_CLUSTER", PAUSE_CLUSTER],
  ["PAUSE_SECONDS", PAUSE_SECONDS],
  ["RATE_KEY_HEADER", RATE_KEY_HEADER],
  ["REDACTED", REDACTED],
  ["REWRITTEN_HEADER", REWRITTEN_HEADER],
  ["SCHEME_HEADER", SCHEME_HEADER],
  ["SCRIPT_HEADER", SCRIPT_HEADER],
  ["STORE_KEY_HEADER", STORE_KEY_HEADER],
  ["TO_REMOVE_HEADER", TO_REMOVE],
  ["TOKEN_IN_HEADER", TOKEN_IN_HEADER],
  ["USER_HEADER", USER_HEADER],
  ["USER_METADATA", USER_METADATA],
  ["VERIFIED_HEADERS_HEADER", VERIFIED_HEADER],
  ["WAIT_SECONDS", WAIT_SECONDS],
])("%s is %j in every script that has it", (name, value) => {
  expect(new Set(luaValues(name))).toEqual(new Set([JSON.stringify(value)]));
});

test.each(["CONSENT_METADATA", "GRPC_WEB_METADATA", "HTTPS_ONLY_MESSAGE", "SESSION_METADATA"])(
  "two scripts agree on %s",
  (name) => {
    const values = luaValues(name);
    expect(values).toEqual([expect.any(String), values[0]]);
  },
);

test("the script that hides login cookies knows every kind, and keeps them where the access checks look", () => {
  expect(luaValues("COOKIE_KINDS")).toEqual([`{${LOGIN_COOKIE_KINDS.map((kind) => `${kind} = true`).join(", ")}}`]);
  expect(LOGIN_COOKIES).toBe(`%DYNAMIC_METADATA(${JSON.parse(luaValues("LOGIN_COOKIES_METADATA")[0]!)}:cookies)%`);
});

test("the key that ends every JWKS is made from a hash, so nobody has its private key", () => {
  const point = Buffer.from(ECDH.convertKey(`02${hash("sha256", "nobody")}`, "prime256v1", "hex"));
  const [x, y] = [point.subarray(1, 33), point.subarray(33)].map((half) => half.toString("base64url"));
  expect(luaValues("LAST_KEY")).toEqual([`'${JSON.stringify({ kty: "EC", crv: "P-256", x, y })}'`]);
});

test("no script has a long string or a block comment, which readLua would damage", () => {
  expect(SOURCES.filter((source) => /\[=*\[/.test(source))).toEqual([]);
});
