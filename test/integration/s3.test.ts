// The real MinIO behind a Gateway. A signature covers the method, path, query, Host and other headers,
// so MinIO refuses a request in which the proxy has changed any of them. Its own client, mc, and curl do the signing.
import { createCipheriv } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { PATIENCE, type Postern, runManifests } from "../support/postern.ts";
import { type Program, runProgram, startProgram } from "../support/programs.ts";
import { tool } from "../support/tools.ts";
import { reach } from "../support/traffic.ts";

const [USER, PASSWORD] = ["tester", "tester-secret"];
const HEALTH = "/minio/health/cluster";
const [minioPort, port, tlsPort, guardedPort] = [
  await freePort(),
  await freePort(),
  await freePort(),
  await freePort(),
];
const ORIGINS = {
  direct: `http://127.0.0.1:${minioPort}`,
  http: `http://localhost:${port}`,
  https: `https://localhost:${tlsPort}`,
  guarded: `http://localhost:${guardedPort}`,
};
type Way = keyof typeof ORIGINS;

const folder = mkdtempSync(join(tmpdir(), "postern-s3-"));
function write(name: string, content: string | Buffer): string {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}
const tls = await selfSigned("localhost");
const ca = write("ca.crt", tls.cert);
const small = write("small", "hello");
const large = write(
  "large",
  createCipheriv("aes-128-ctr", Buffer.alloc(16), Buffer.alloc(16)).update(Buffer.alloc(33 << 20)),
);

/** Each way is an alias, as in "https/bucket/key". */
function mc(...args: string[]): Promise<string> {
  const aliases = Object.entries(ORIGINS).map(([way, url]) => [
    `MC_HOST_${way}`,
    url.replace("//", `//${USER}:${PASSWORD}@`),
  ]);
  return runProgram(tool("mc"), args, { HOME: folder, SSL_CERT_FILE: ca, ...Object.fromEntries(aliases) });
}

/** `result` is the status, and S3's code if it is an error. */
async function curl(url: string, ...args: string[]) {
  const output = join(folder, "answer");
  const options = ["--silent", "--show-error", "--path-as-is", "--cacert", ca, "--output", output];
  writeFileSync(output, "");
  const report = await runProgram("curl", [...options, "--write-out", "%{http_code} %{size_upload}", ...args, url]);
  const [status, uploaded] = report.split(" ");
  const body = readFileSync(output, "utf8");
  return {
    result: [status, ...(/<Code>(\w+)/.exec(body)?.slice(1) ?? [])].join(" "),
    body,
    uploaded: Number(uploaded),
  };
}

const signed = (password = PASSWORD) => [
  "--aws-sigv4",
  "aws:amz:us-east-1:s3",
  "--user",
  `${USER}:${password}`,
  "--header",
  "x-amz-content-sha256: UNSIGNED-PAYLOAD",
];

let minio: Program;
let postern: Postern;
beforeAll(async () => {
  minio = await startProgram(tool("minio"), ["server", join(folder, "data"), `--address=127.0.0.1:${minioPort}`], {
    env: {
      HOME: folder,
      MINIO_ROOT_USER: USER,
      MINIO_ROOT_PASSWORD: PASSWORD,
      MINIO_UPDATE: "off",
      MINIO_BROWSER: "off",
    },
    isReady: async () => (await reach(minioPort, HEALTH)) === 200,
  });
  postern = await runManifests([
    m.gateway("main", [m.http(port), m.https(tlsPort, ["tls"]), m.http(guardedPort, { name: "guarded" })]),
    m.trafficPolicy("office", "Gateway/main/guarded", { ip: { allow: ["127.0.0.1"] } }),
    m.secret("tls", tls),
    m.route("s3", [m.rule("/", "minio")]),
    ...m.backedService("minio", { address: "127.0.0.1", port: minioPort }),
  ]);
  await vi.waitUntil(async () => (await reach(tlsPort, HEALTH, { servername: "localhost" })) === 200, PATIENCE);
  for (const each of [port, guardedPort]) await vi.waitUntil(async () => (await reach(each, HEALTH)) === 200, PATIENCE);
  expect(await reach(guardedPort, HEALTH, { localAddress: "127.0.0.2" })).toBe(403);
});
afterAll(async () => {
  await Promise.all([postern?.stop(), minio?.stop()]);
  rmSync(folder, { recursive: true });
});

// mc signs each chunk of a body over plain HTTP. Over TLS, curl uses HTTP/2. Only "guarded" has a policy, an IP list.
describe.each<Way>(["http", "https", "guarded"])("on the listener %s", (way) => {
  const bucket = `over-${way}`;
  beforeAll(() => mc("mb", `${way}/${bucket}`));

  test("keys with unusual characters are stored as they were given, and read back", async () => {
    const keys = ["a b", "a+b", "a%2Fb", "a%b", "dir/naïve 日本語", "a;b=c&d?e#f", "a:b@c,(d)~'*!$", "dir/..x/y."];
    for (const key of keys) await mc("cp", small, `${way}/${bucket}/keys/${key}`);
    const listing = await mc("ls", "--recursive", "--json", `direct/${bucket}/keys/`);
    const stored = listing
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).key);
    expect(stored.toSorted()).toEqual(keys.toSorted());
    expect(await mc("cat", ...keys.map((key) => `${way}/${bucket}/keys/${key}`))).toBe("hello".repeat(keys.length));
  });

  test("a signature over a path with // holds", async () => {
    // MinIO checks the signature first. It then ignores a key's leading slash, and refuses a key with two in a row.
    for (const [key, result] of [
      ["/leading", "200"],
      ["a//b", "400 XMinioInvalidObjectName"],
    ]) {
      for (const origin of [ORIGINS.direct, ORIGINS[way]]) {
        const put = (password?: string) =>
          curl(`${origin}/${bucket}/${key}`, ...signed(password), "--upload-file", small);
        expect((await put()).result, `${origin} ${key}`).toBe(result);
        expect((await put("wrong")).result, `${origin} ${key}`).toBe("403 SignatureDoesNotMatch");
      }
    }
  });

  test("a presigned URL works, also with its slash as %2F and with a range", async () => {
    await mc("cp", small, `direct/${bucket}/shared/a b+c`);
    const { share } = JSON.parse(await mc("share", "download", "--json", `${way}/${bucket}/shared/a b+c`));
    expect(share).toContain(`${ORIGINS[way]}/${bucket}/shared/`);
    expect(await curl(share)).toMatchObject({ result: "200", body: "hello" });
    expect(await curl(share.replace("shared/", "shared%2F"), "--range", "1-3")).toMatchObject({
      result: "206",
      body: "ell",
    });
    expect((await curl(share.replace("shared/", "other/"))).result).toBe("403 SignatureDoesNotMatch");
  });

  test("a multipart upload arrives whole, and keeps its ETag", async () => {
    await mc("cp", large, `${way}/${bucket}/large`);
    const etag = async (from: Way) => JSON.parse(await mc("stat", "--json", `${from}/${bucket}/large`)).etag;
    expect(await etag("direct")).toMatch(/-3$/);
    expect(await etag(way)).toBe(await etag("direct"));
    await mc("cp", `${way}/${bucket}/large`, join(folder, "copy"));
    expect(readFileSync(join(folder, "copy")).equals(readFileSync(large))).toBe(true);
  });

  test("with Expect: 100-continue, MinIO decides whether the body is sent", async () => {
    // curl would otherwise send the body after a second with no answer.
    const waiting = ["--http1.1", "--header", "Expect: 100-continue", "--expect100-timeout", "600"];
    const put = (password?: string) =>
      curl(`${ORIGINS[way]}/${bucket}/expected`, ...signed(password), ...waiting, "--upload-file", large);
    expect(await put("wrong")).toMatchObject({ result: "403 SignatureDoesNotMatch", uploaded: 0 });
    expect(await put()).toMatchObject({ result: "200", uploaded: 33 << 20 });
  });
});
