import { afterEach, expect, test, vi } from "vitest";
import type { ViewToken } from "../../admin/tenant/protocol.ts";
import { ViewTokens } from "./view-tokens.ts";

afterEach(() => void vi.useRealTimers());

function replica(key: string) {
  const written: string[] = [];
  const apply = async (_: unknown, object: ViewToken) => (written.push(object.token!), object);
  return { tokens: new ViewTokens({ apply }, () => key), written };
}

test("a token is written once a minute, and holds on every replica, for one namespace and at most two minutes", async () => {
  vi.useFakeTimers({ now: 600_000 });
  const { tokens, written } = replica("key");
  await Promise.all([tokens.write("shop"), tokens.write("shop")]);
  expect(written).toHaveLength(1);
  const [token] = written as [string];

  expect(replica("key").tokens.isValid("shop", token)).toBe(true);
  expect(replica("other key").tokens.isValid("shop", token)).toBe(false);
  expect(tokens.isValid("blog", token)).toBe(false);
  for (const wrong of ["", "undefined", token.replace("720000", "780000"), `${token.slice(0, -1)}é`])
    expect(tokens.isValid("shop", wrong)).toBe(false);

  vi.setSystemTime(719_999);
  expect(tokens.isValid("shop", token)).toBe(true);
  await tokens.write("shop");
  vi.setSystemTime(720_000);
  expect(written.map((each) => tokens.isValid("shop", each))).toEqual([false, true]);
});
