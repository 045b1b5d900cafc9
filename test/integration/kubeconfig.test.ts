// Each kubeconfig is given to the real kubectl and to Postern. The real API server must take both for the same user.
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { stringify } from "yaml";
import { KubeClient } from "../../internal/kube/client.ts";
import { loadKubeConfig } from "../../internal/kube/config.ts";
import { PortForwarder } from "../../internal/kube/port-forward.ts";
import { type ApiServer, startApiServer } from "../support/api-server.ts";
import { selfSigned } from "../support/certificates.ts";
import { startHttpProxy, startRelay, startSocksProxy } from "../support/forward-proxies.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, postern } from "../support/postern.ts";
import { tool } from "../support/tools.ts";

const REVIEW = { apiVersion: "authentication.k8s.io/v1", metadata: { name: "" } };
const REVIEWS = {
  group: "authentication.k8s.io",
  versions: ["v1"],
  kind: "SelfSubjectReview",
  plural: "selfsubjectreviews",
  namespaced: false,
};
const EXEC_API = "client.authentication.k8s.io/v1";
const ADMIN = { username: "admin" };

const root = mkdtempSync(join(tmpdir(), "postern-kubeconfig-"));
const carol = { cert: join(root, "carol.crt"), key: join(root, "carol.key") };
let api: ApiServer;
let token: string;
let folder: string;

beforeAll(async () => {
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=carol/O=system:masters";
  execFileSync("openssl", [...request.split(" "), "-out", carol.cert, "-keyout", carol.key], { stdio: "ignore" });
  api = await startApiServer({ flags: [`--client-ca-file=${carol.cert}`] });
  token = JSON.parse(readFileSync(api.kubeconfig, "utf8")).users[0].user.token;
});
beforeEach(() => {
  folder = mkdtempSync(join(root, "case-"));
  for (const name of ["https_proxy", "http_proxy", "no_proxy"]) vi.stubEnv(name, "").stubEnv(name.toUpperCase(), "");
});
afterEach(() => void vi.unstubAllEnvs());
afterAll(async () => {
  await api.stop();
  rmSync(root, { recursive: true });
});

function write(name: string, content: string | Buffer): string {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

function kubeconfig(user: object = { token }, cluster: object = {}) {
  const server = `https://127.0.0.1:${api.port}`;
  return {
    clusters: [{ name: "test", cluster: { server, "certificate-authority": api.tls.certFile, ...cluster } }],
    users: [{ name: "me", user }],
    contexts: [{ name: "test", context: { cluster: "test", user: "me" } }],
    "current-context": "test",
  };
}

const use = (user?: object, cluster?: object) =>
  vi.stubEnv("KUBECONFIG", write("config", stringify(kubeconfig(user, cluster))));

/** The API server under a name or address that is not in its certificate. */
const at = (host: string, port = api.port) => ({ server: `https://${host}:${port}`, "tls-server-name": "kubernetes" });

async function askKubectl() {
  const review = write("review.json", JSON.stringify({ ...REVIEW, kind: REVIEWS.kind }));
  const args = ["create", `--raw=/apis/${REVIEW.apiVersion}/${REVIEWS.plural}`, `--filename=${review}`];
  const running = promisify(execFile)(tool("kubectl"), args);
  running.child.stdin?.end();
  return JSON.parse((await running).stdout).status.userInfo;
}

async function askPostern(times = 1) {
  const client = new KubeClient(loadKubeConfig());
  onTestFinished(() => client.close());
  for (let asked = 1; asked < times; asked++) await client.create(REVIEWS, REVIEW);
  return ((await client.create(REVIEWS, REVIEW)) as { status?: { userInfo: object } }).status?.userInfo;
}

/** No pod exists, so a port-forward that gets as far as it can is answered with 404, or 403 for a user with no rights. */
async function expectBothToBe(user: object, portForwardStatus = 404): Promise<void> {
  const expected = await askKubectl();
  expect(expected).toMatchObject(user);
  expect(await askPostern()).toEqual(expected);
  const forwarding = new PortForwarder(loadKubeConfig()).connect(
    { metadata: { namespace: "default", name: "no" } },
    80,
  );
  await expect(forwarding).rejects.toMatchObject({ status: portForwardStatus });
}

async function expectBothToFail(reason: string | RegExp): Promise<void> {
  await expect(askKubectl()).rejects.toThrow();
  await expect(askPostern()).rejects.toThrow(reason);
}

describe("files", () => {
  test("empty files and empty places in the list are skipped", async () => {
    const empty = ["", write("empty", ""), write("comment", "# Nothing yet.\n"), write("null", "null\n"), "/dev/null"];
    vi.stubEnv("KUBECONFIG", [...empty, write("config", stringify(kubeconfig())), ""].join(delimiter));
    await expectBothToBe(ADMIN);
  });

  test("a context may be spread over files, each with paths of its own, beside incomplete entries", async () => {
    const { clusters, users, ...rest } = kubeconfig(
      { "client-certificate": "carol.crt", "client-key": "./carol.key" },
      { "certificate-authority": "ca.crt" },
    );
    write("a/ca.crt", readFileSync(api.tls.certFile));
    write("b/carol.crt", readFileSync(carol.cert));
    write("b/carol.key", readFileSync(carol.key));
    const files = [
      write("a/config", stringify({ clusters: [{ name: "half", cluster: {} }, ...clusters], users: null })),
      write("b/config", stringify({ users, contexts: [{ name: "half", context: { namespace: "shop" } }] })),
      write("config", stringify({ ...rest, users: [{ name: "me", user: { token } }] })),
    ];
    vi.stubEnv("KUBECONFIG", files.join(delimiter));
    await expectBothToBe({ username: "carol" });
  });

  test("the YAML may have a merge key, a repeated key, `yes`, a date for a name and a second document", async () => {
    const text = `
current-context: old
current-context: 2031-01-02
contexts: [{ name: 2031-01-02, context: { cluster: test, user: me } }]
users: [{ name: me, user: { token: ${token} } }]
clusters:
  - { name: base, cluster: &base { server: "https://127.0.0.1:${api.port}/" } }
  - { name: test, cluster: { <<: *base, insecure-skip-tls-verify: yes } }
---
`;
    vi.stubEnv("KUBECONFIG", write("config", text));
    await expectBothToBe(ADMIN);
  });
});

describe("users", () => {
  test("a tokenFile outranks a token, unless it is missing", async () => {
    write("token", `${token}\n`);
    for (const user of [{ tokenFile: "token" }, { tokenFile: "token", token: "old" }, { tokenFile: "none", token }]) {
      use(user);
      await expectBothToBe(ADMIN);
    }
  });

  test("every field of impersonation is sent", async () => {
    const extra = { "example.test/scopes (all)": ["read", "write"] };
    use({ token, as: "Zoë 李", "as-uid": "7", "as-groups": ["a, b", "équipe"], "as-user-extra": extra });
    const groups = ["a, b", "équipe", "system:authenticated"];
    await expectBothToBe({ username: "Zoë 李", uid: "7", groups, extra }, 403);
    use({ token, as: "dana", "as-groups": ["system:masters"] });
    await expectBothToBe({ username: "dana" });
  });

  test("as-groups without as is refused, and does not fall back to the user's own rights", async () => {
    use({ token, "as-groups": ["viewers"] });
    await expectBothToFail('user "me" has as-uid, as-groups or as-user-extra without "as"');
  });

  test("with no user, the cluster's CA still holds", async () => {
    const config = { ...kubeconfig(), contexts: [{ name: "test", context: { cluster: "test" } }] };
    vi.stubEnv("KUBECONFIG", write("config", stringify(config)));
    await expect(askPostern()).rejects.toThrow('User "system:anonymous" cannot create');
  });

  test("an expired token of the oidc auth-provider is named, with the remedy", async () => {
    const idToken = [{}, { exp: 1 }, {}]
      .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
      .join(".");
    use({ "auth-provider": { name: "oidc", config: { "id-token": idToken } } });
    await expect(askPostern()).rejects.toThrow("Run any kubectl command");
  });
});

describe("exec plugins", () => {
  /** A plugin in bin/ beside the kubeconfig. It adds its KUBERNETES_EXEC_INFO to `runs`, and prints the next status. */
  function plugin(statuses: object[], exec: object = {}) {
    const answers = statuses.map((status) => JSON.stringify({ apiVersion: EXEC_API, kind: "ExecCredential", status }));
    const script = `#!/bin/sh
echo "$KUBERNETES_EXEC_INFO" | tr -d '\\n' >>"$RUNS" && echo >>"$RUNS"
head -n "$(wc -l <"$RUNS")" "$1" | tail -n 1`;
    chmodSync(write("bin/plugin", script), 0o755);
    const env = [{ name: "RUNS", value: write("runs", "") }];
    const args = [write("answers", answers.join("\n"))];
    return { exec: { apiVersion: EXEC_API, command: "./bin/plugin", args, env, interactiveMode: "Never", ...exec } };
  }
  const runs = () =>
    readFileSync(join(folder, "runs"), "utf8")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));

  test.each([false, true])("one with a relative path is told what kubectl tells it; cluster info: %s", async (info) => {
    const extensions = [{ name: "client.authentication.k8s.io/exec", extension: { audience: "shop" } }];
    use(plugin([{ token }], { provideClusterInfo: info }), { ...at("127.0.0.1"), extensions });
    await expectBothToBe(ADMIN);
    const [byKubectl, ...byPostern] = runs();
    expect(byPostern).toEqual([byKubectl]);
    expect(byKubectl.spec.cluster?.config).toEqual(info ? { audience: "shop" } : undefined);
  });

  test("one is found in PATH, and may give a certificate", async () => {
    const status = {
      clientCertificateData: readFileSync(carol.cert, "utf8"),
      clientKeyData: readFileSync(carol.key, "utf8"),
    };
    vi.stubEnv("PATH", join(folder, "bin") + delimiter + process.env["PATH"]);
    use(plugin([status], { command: "plugin" }));
    await expectBothToBe({ username: "carol" });
  });

  test("it runs again when its token is refused or has expired, and not otherwise", async () => {
    use(plugin([{ token: "revoked" }, { token, expirationTimestamp: "2020-01-01T00:00:00Z" }, { token }]));
    expect(await askPostern(5)).toMatchObject(ADMIN);
    expect(runs()).toHaveLength(3);
  });

  test("it does not run beside a token", async () => {
    use({ token, ...plugin([{ token: "other" }]) });
    await expectBothToBe(ADMIN);
    expect(runs()).toEqual([]);
  });

  test.each([
    [{ command: "./none", installHint: "Get it from the wiki." }, /none was not found\. Get it from the wiki\./],
    [{ interactiveMode: "Always" }, /needs a terminal/],
    [{ command: "false" }, /failed with exit code 1/],
    [{ command: "echo", args: ["hunter2: ["] }, /echo printed no ExecCredential[^2]*$/],
  ])("%j is explained", async (exec, reason) => {
    use(plugin([{ token }], exec));
    await expectBothToFail(reason);
  });

  test("a command shows what the plugin says to the user", async () => {
    const { exec } = plugin([{ token }]);
    const args = ["-c", 'echo "Enter the code 1234" >&2; cat "$0"', ...exec.args];
    use({ exec: { ...exec, command: "sh", args } });
    expect((await postern(["status"])).stderr).toMatch(/^Enter the code 1234\n.*No Postern is running/);
  });
});

describe("servers", () => {
  /** `kubectl proxy`, which serves plain HTTP and adds the administrator's token to a request that has none. */
  async function startKubectlProxy(...flags: string[]): Promise<number> {
    const port = await freePort();
    const args = ["proxy", `--kubeconfig=${api.kubeconfig}`, `--port=${port}`, "--accept-hosts=.*", ...flags];
    const child = spawn(tool("kubectl"), args);
    onTestFinished(() => void child.kill());
    await once(child.stdout, "data");
    return port;
  }

  test("an http:// server, or one with no scheme, gets impersonation and no credentials", async () => {
    const port = await startKubectlProxy();
    // The API server would refuse this token.
    use({ token: "secret" }, { server: `http://127.0.0.1:${port}` });
    await expectBothToBe(ADMIN);
    use({ token: "secret", as: "dana" }, { server: `127.0.0.1:${port}` });
    await expectBothToBe({ username: "dana" }, 403);
  });

  test("a server may have a path", async () => {
    use({}, { server: `http://127.0.0.1:${await startKubectlProxy("--api-prefix=/clusters/a/")}/clusters/a/` });
    expect(await askPostern()).toMatchObject(ADMIN);
  });

  test("an http:// server is reached through HTTP_PROXY", async () => {
    const proxy = await forThisTest(startHttpProxy());
    vi.stubEnv("HTTP_PROXY", `http://127.0.0.1:${proxy.port}`);
    use({}, { server: `http://api.cluster.test:${await startKubectlProxy()}` });
    await expectBothToBe(ADMIN);
    expect(proxy.asked).toEqual(["plain api.cluster.test", "plain api.cluster.test", "api.cluster.test"]);
  });

  test("with no CA in the kubeconfig, the machine's are trusted, and no others", async () => {
    use({ token }, { "certificate-authority": undefined });
    await expectBothToFail(/self-signed certificate/);
    vi.stubEnv("SSL_CERT_FILE", api.tls.certFile);
    await expectBothToBe(ADMIN);
  });
});

describe("proxies", () => {
  test.each(["api.cluster.test", "[2001:db8::10]"])("HTTPS_PROXY, with a password, leads to %s", async (host) => {
    const proxy = await forThisTest(startHttpProxy({ login: "me:p@ss" }));
    use({ token }, at(host));
    vi.stubEnv("HTTPS_PROXY", `http://me:p%40ss@127.0.0.1:${proxy.port}`);
    await expectBothToBe(ADMIN);
    expect(proxy.asked).toEqual([host, host, host]);

    vi.stubEnv("HTTPS_PROXY", `http://me:wrong@127.0.0.1:${proxy.port}`);
    await expectBothToFail(`the proxy 127.0.0.1:${proxy.port}: it answered 407`);
  });

  test("NO_PROXY and loopback are exempt from HTTPS_PROXY, but not from proxy-url", async () => {
    const proxy = await forThisTest(startHttpProxy());
    const relay = await forThisTest(startRelay("192.0.2.10", api.port));
    vi.stubEnv("https_proxy", `127.0.0.1:${proxy.port}`).stubEnv("no_proxy", "other.test, 192.0.2.0/24");
    for (const cluster of [at("192.0.2.10", relay.port), {}]) {
      use({ token }, cluster);
      await expectBothToBe(ADMIN);
    }
    expect(proxy.asked).toEqual([]);

    vi.stubEnv("no_proxy", "*");
    use({ token }, { "proxy-url": `http://127.0.0.1:${proxy.port}` });
    await expectBothToBe(ADMIN);
    expect(proxy.asked).toHaveLength(3);
  });

  test("the server's certificate is verified through a proxy", async () => {
    const proxy = await forThisTest(startHttpProxy());
    use({ token }, { server: `https://api.cluster.test:${api.port}`, "proxy-url": `http://127.0.0.1:${proxy.port}` });
    await expectBothToFail(/does not match certificate/);
  });

  test("an https:// proxy is verified", async () => {
    const tls = await selfSigned("localhost");
    const proxy = await forThisTest(startHttpProxy({ tls }));
    const cluster = {
      ...at("kubernetes"),
      "tls-server-name": undefined,
      "proxy-url": `https://localhost:${proxy.port}`,
    };
    use({ token }, cluster);
    await expectBothToFail(/through the proxy localhost:\d+: self-signed certificate/);
    use({ token }, { ...cluster, "certificate-authority": write("ca", readFileSync(api.tls.certFile) + tls.cert) });
    await expectBothToBe(ADMIN);
  });

  test("a SOCKS proxy looks up the name itself, and its connection is reused", async () => {
    const proxy = await forThisTest(startSocksProxy());
    use({ token }, { ...at("api.cluster.test"), "proxy-url": `socks5://127.0.0.1:${proxy.port}` });
    await expectBothToBe(ADMIN);
    await askPostern(5);
    expect(proxy.asked).toEqual(Array(4).fill("api.cluster.test"));
  });

  test("closing the client ends a call whose proxy does not answer", async () => {
    const port = await freePort();
    const silent = createServer().listen(port, "127.0.0.1");
    onTestFinished(() => void silent.close());
    use({ token }, { "proxy-url": `http://127.0.0.1:${port}` });
    const client = new KubeClient(loadKubeConfig());
    const call = client.create(REVIEWS, REVIEW);
    const [socket] = await once(silent, "connection");
    client.close();
    await Promise.all([
      expect(call).rejects.toThrow(/given up|aborted/),
      once(socket.on("error", () => {}).resume(), "close"),
    ]);
  });
});
