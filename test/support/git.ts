// The real Git client pushes to the real `git http-backend`, through a Gateway that asks for a password.
import { spawn } from "node:child_process";
import { createCipheriv } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { expect, onTestFinished } from "vitest";
import { selfSigned } from "./certificates.ts";
import * as m from "./manifests.ts";
import { htpasswd } from "./policies.ts";
import { freePort } from "./ports.ts";
import { forThisTest, runManifests } from "./postern.ts";
import { runProgram } from "./programs.ts";
import { reach } from "./traffic.ts";

export const HTTP_VERSIONS = ["HTTP/1.1", "HTTP/2"] as const;

const MIB = 2 ** 20;

/** `git http-backend` is a CGI program. */
function serveCgi(root: string, request: IncomingMessage, response: ServerResponse): void {
  const { pathname, search } = new URL(request.url!, "http://git");
  const child = spawn("git", ["http-backend"], {
    stdio: ["pipe", "pipe", "inherit"],
    env: {
      PATH: process.env["PATH"],
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: "1",
      GIT_PROTOCOL: request.headers["git-protocol"] as string,
      // Git takes a push only from a known user.
      REMOTE_USER: request.headers["x-user"] as string,
      REQUEST_METHOD: request.method,
      PATH_INFO: pathname,
      QUERY_STRING: search.slice(1),
      CONTENT_TYPE: request.headers["content-type"],
      HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
    },
  });
  request.pipe(child.stdin.on("error", () => {}));

  let received = Buffer.alloc(0);
  child.stdout.on("data", function readHeaders(chunk: Buffer) {
    received = Buffer.concat([received, chunk]);
    const end = received.indexOf("\r\n\r\n");
    if (end < 0) return;
    child.stdout.off("data", readHeaders);
    const lines = received.subarray(0, end).toString().split("\r\n");
    const { Status = "200", ...headers } = Object.fromEntries(lines.map((line) => line.split(": ")));
    response.writeHead(parseInt(Status), headers).write(received.subarray(end + 4));
    pipeline(child.stdout, response, () => {});
  });
}

/** Pushes this much data that cannot be compressed, and clones it again. Resolves with the growth of Envoy's peak memory, in MiB. */
export async function pushAndClone(mebibytes: number, version: (typeof HTTP_VERSIONS)[number]): Promise<number> {
  const folder = mkdtempSync(join(tmpdir(), "postern-git-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const [port, backendPort, tls] = [await freePort(), await freePort(), await selfSigned("localhost")];
  writeFileSync(join(folder, "ca.crt"), tls.cert);
  // Compressing and looking for deltas would take most of the time.
  const pack = "[core]\ncompression = 0\nbigFileThreshold = 1k\n";
  const http = `[http]\nversion = ${version}\nsslCAInfo = ${join(folder, "ca.crt")}\n`;
  writeFileSync(join(folder, ".gitconfig"), `${pack}${http}[user]\nname = Ada\nemail = ada@example.test\n`);
  const env = { HOME: folder, GIT_TRACE_CURL: join(folder, "trace"), GIT_TRACE_CURL_NO_DATA: "1" };
  const git = (repository: string, ...args: string[]) =>
    runProgram("git", ["-C", join(folder, repository), ...args], env);

  await git(".", "init", "--bare", "--initial-branch=main", "shop.git");
  writeFileSync(join(folder, "shop.git/config"), pack, { flag: "a" });
  await git(".", "init", "--initial-branch=main", "work");
  const noise = createCipheriv("aes-128-ctr", Buffer.alloc(16), Buffer.alloc(16));
  for (let file = 0; file < 16; file++) {
    writeFileSync(join(folder, "work", `${file}.bin`), noise.update(Buffer.alloc((mebibytes * MIB) / 16)));
  }
  await git("work", "add", ".");
  await git("work", "commit", "--message=Add the data");

  const server = createServer({ requestTimeout: 0 }, (request, response) => serveCgi(folder, request, response));
  await once(server.listen(backendPort, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const postern = await forThisTest(
    runManifests([
      m.gateway("main", [m.https(port, ["tls"])]),
      m.secret("tls", tls),
      m.route("git", [m.rule("/", "git")]),
      ...m.backedService("git", { address: "127.0.0.1", port: backendPort }),
      m.opaqueSecret("users", { auth: htpasswd("ada", "secret") }),
      m.trafficPolicy("login", "HTTPRoute/git", {
        basicAuth: { secretRef: { name: "users" }, identityHeader: "X-User" },
      }),
    ]),
  );
  await expect.poll(() => reach(port, "/shop.git/HEAD", { servername: "localhost", auth: "ada:secret" })).toBe(200);
  const peakMemory = () =>
    Number(/VmHWM:\s*(\d+) kB/.exec(readFileSync(`/proc/${postern.envoyPids()[0]}/status`, "utf8"))![1]) / 1024;
  const before = peakMemory();

  const url = (password: string) => `https://ada:${password}@localhost:${port}/shop.git`;
  await expect(git("work", "push", url("wrong"), "main")).rejects.toThrow("Authentication failed");
  await git("work", "push", url("secret"), "main");
  // Git verifies each object that it receives against its hash.
  await git(".", "clone", "--bare", url("secret"), "clone.git");
  expect(await git("clone.git", "rev-parse", "main")).toBe(await git("work", "rev-parse", "main"));
  expect(readFileSync(env.GIT_TRACE_CURL, "utf8")).toContain(`POST /shop.git/git-receive-pack ${version}`);
  return peakMemory() - before;
}
