import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { loadKubeConfig } from "./config.ts";
import { Credentials } from "./credentials.ts";

let home: string;
beforeEach(() => {
  home = mkdtempSync(join(tmpdir(), "postern-home-"));
  vi.stubEnv("HOME", home).stubEnv("KUBECONFIG", undefined).stubEnv("KUBERNETES_SERVICE_HOST", undefined);
});
afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(home, { recursive: true });
});

/** Writes a kubeconfig whose first context is the current one. A server is named after its file and context. */
function write(file: string, ...names: string[]): string {
  const path = join(home, file);
  const clusters = names.map((name) => ({ name, cluster: { server: `https://${name}.invalid/${file}` } }));
  const contexts = names.map((name) => ({ name, context: { cluster: name } }));
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, JSON.stringify({ clusters, contexts, "current-context": names[0] }));
  return path;
}
const server = (context?: string) => loadKubeConfig({ context }).getCurrentCluster()?.server;

test("with no kubeconfig and outside a pod, there is no default address", () => {
  expect(server).toThrow(`Found no kubeconfig at ${home}/.kube/config`);
});

test("KUBECONFIG comes before ~/.kube/config, which comes before the pod's account", () => {
  vi.stubEnv("KUBERNETES_SERVICE_HOST", "pod.invalid").stubEnv("KUBERNETES_SERVICE_PORT", "443");
  expect(server()).toBe("https://pod.invalid:443");
  write(".kube/config", "a");
  expect(server()).toBe("https://a.invalid/.kube/config");
  vi.stubEnv("KUBECONFIG", write("named", "a"));
  expect(server()).toBe("https://a.invalid/named");
  vi.stubEnv("KUBECONFIG", join(home, "typo"));
  expect(server).toThrow("typo");
});

test("of several files the first wins, and a missing one is skipped", () => {
  vi.stubEnv("KUBECONFIG", [join(home, "none"), write("first", "a"), write("second", "b", "a")].join(delimiter));
  expect(server()).toBe("https://a.invalid/first");
  expect(server("b")).toBe("https://b.invalid/second");
});

test("in a pod, an empty ~/.kube/config and HTTPS_PROXY change nothing", () => {
  vi.stubEnv("KUBERNETES_SERVICE_HOST", "2001:db8::1").stubEnv("KUBERNETES_SERVICE_PORT", "443");
  vi.stubEnv("HTTPS_PROXY", "http://proxy.invalid").stubEnv("NO_PROXY", "other.invalid");
  writeFileSync(write(".kube/config"), "");
  expect(server()).toBe("https://[2001:db8::1]:443");
  expect(loadKubeConfig().getCurrentCluster()?.proxyUrl).toBeUndefined();
});

test("an unknown context is refused, with the known ones", () => {
  write(".kube/config", "a", "b");
  expect(() => server("c")).toThrow(/context "c".*a, b/);
});

test("a broken file is named and not quoted", () => {
  writeFileSync(write(".kube/config"), "token: hunter2\n  broken: [");
  expect(server).toThrow(".kube/config");
  expect(server).not.toThrow("hunter2");
});

test("a tokenFile is found beside its kubeconfig, outranks a token, and is read again", async () => {
  const config = {
    clusters: [{ name: "a", cluster: { server: "https://a.invalid" } }],
    users: [{ name: "me", user: { token: "inline", tokenFile: "token" } }],
    contexts: [{ name: "a", context: { cluster: "a", user: "me" } }],
    "current-context": "a",
  };
  writeFileSync(write(".kube/config"), JSON.stringify(config));
  const credentials = new Credentials(loadKubeConfig());
  for (const token of ["first", "second"]) {
    writeFileSync(join(home, ".kube/token"), `${token}\n`);
    expect((await credentials.get()).headers).toEqual({ Authorization: `Bearer ${token}` });
    credentials.forget();
  }
});
