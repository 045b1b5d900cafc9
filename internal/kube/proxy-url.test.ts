import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { chooseProxy } from "./proxy-url.ts";

beforeEach(() => {
  for (const name of ["https_proxy", "http_proxy", "no_proxy"]) vi.stubEnv(name, "").stubEnv(name.toUpperCase(), "");
  vi.stubEnv("HTTPS_PROXY", "proxy.test:3128");
});
afterEach(() => void vi.unstubAllEnvs());

const proxyFor = (server: string, proxyUrl?: string) => chooseProxy(new URL(server), proxyUrl)?.href;

test.each([
  ["api.example.test", "", true],
  ["api.example.test", "*", false],
  ["api.example.test", "other.test, EXAMPLE.test", false],
  ["api.example.test", ".example.test", false],
  ["api.example.test", "*.example.test", false],
  ["example.test", "example.test", false],
  ["example.test", ".example.test", true],
  ["badexample.test", "example.test", true],
  ["example.test", "example.test:443", false],
  ["example.test:6443", "example.test:443", true],
  ["example.test", "192.0.2.0/24,,", true],
  ["192.0.2.10", "192.0.2.0/24", false],
  ["192.0.2.10", "192.0.2.0/29,2001:db8::/32,2.10", true],
  ["192.0.2.10:6443", "192.0.2.10:6443", false],
  ["[2001:db8::10]", "2001:db8::/32", false],
  ["[2001:db8::10]", "2001:db8:0::10", false],
  ["[2001:db8::10]:6443", "[2001:db8::10]:6443", false],
  ["localhost", "", false],
  ["127.0.0.2", "", false],
  ["[::1]", "", false],
])("https://%s with NO_PROXY=%s goes through the proxy: %s", (host, exceptions, proxied) => {
  vi.stubEnv("NO_PROXY", exceptions);
  expect(proxyFor(`https://${host}`)).toBe(proxied ? "http://proxy.test:3128/" : undefined);
});

test("each scheme has its own variable, and upper case comes first", () => {
  expect(proxyFor("http://example.test")).toBeUndefined();
  vi.stubEnv("http_proxy", "http://plain.test").stubEnv("https_proxy", "http://lower.test");
  expect(proxyFor("http://example.test")).toBe("http://plain.test/");
  expect(proxyFor("https://example.test")).toBe("http://proxy.test:3128/");
});

test("a wrong proxy is refused without being quoted", () => {
  const choose = () => proxyFor("https://example.test", "ftp://me:hunter2@proxy.test");
  expect(choose).toThrow("proxy-url is not valid");
  expect(choose).not.toThrow("hunter2");
});
