import { expect, test } from "vitest";
import { describeKey, keyIn } from "./keys.ts";

test.each([
  ["HTTPRoute", "shop/web", "HTTPRoute shop/web"],
  ["namedSecrets", "shop/tls", "Secret shop/tls"],
  ["httpHosts", keyIn("shop/main", "http-80", "example.com"), "Gateway shop/main, listener http-80, host example.com"],
  ["backends", keyIn("shop/main", "shop/web/80"), "Gateway shop/main, shop/web/80"],
  ["grantees", "shop", "shop"],
])("a key of %s is described in a user's words", (collection, key, description) => {
  expect(describeKey(collection, key)).toBe(description);
});
