// The policy service's server for shared rate limits, asked directly: whom it answers, and what it keeps in a real Valkey.
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { Client, credentials, Metadata, status } from "@grpc/grpc-js";
import { Valkey } from "iovalkey";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import {
  RateLimitRequestSchema,
  RateLimitResponse_Code as Code,
  RateLimitResponseSchema,
} from "../../api/envoy/envoy/service/ratelimit/v3/rls_pb.ts";
import { limitToken } from "../../internal/ir/shared-limits.ts";
import { StoreCounts } from "../../internal/policy-service/limits/store-counts.ts";
import { connectionOptions, type StoreOptions } from "../../internal/policy-service/limits/store-options.ts";
import { freePort } from "../support/ports.ts";
import { postern } from "../support/postern.ts";
import { limitService, mount, startValkey } from "../support/shared-limits.ts";
import { renameSync, writeFileSync } from "node:fs";

const LIMIT = { gateway: "edge/main", namespace: "a", name: "api", requests: 1, seconds: 86_400, burst: 1 };

test("a token is good for one namespace's counts on one Gateway, and a call that makes no sense is refused", async () => {
  const [service, port] = [await limitService(), await freePort()];
  const running = await service.start(port);
  const options = { "grpc.ssl_target_name_override": service.serverName, "grpc.enable_http_proxy": 0 };
  const client = new Client(`127.0.0.1:${port}`, credentials.createSsl(Buffer.from(service.ca)), options);
  onTestFinished(() => client.close());

  /** Resolves with the name of the answer's code, or of the error's. */
  function ask(token: string, domain: object | string = LIMIT, descriptorCount = 1): Promise<string> {
    const descriptors = Array.from({ length: descriptorCount }, () => ({ entries: [{ key: "key", value: "ann" }] }));
    const request = { domain: typeof domain === "string" ? domain : JSON.stringify(domain), descriptors };
    return new Promise((resolve) =>
      client.makeUnaryRequest(
        "/envoy.service.ratelimit.v3.RateLimitService/ShouldRateLimit",
        () => Buffer.from(toBinary(RateLimitRequestSchema, create(RateLimitRequestSchema, request))),
        (bytes) => fromBinary(RateLimitResponseSchema, bytes),
        undefined,
        Metadata.fromHttp2Headers({ authorization: `Bearer ${token}` }),
        (error, response) => resolve(error ? status[error.code] : Code[response!.overallCode]),
      ),
    );
  }

  const tokenFor = (scope: object) => limitToken(service.limitKey, { ...LIMIT, ...scope });
  const forPasswords = service.addressAt(port).token;
  const others = [tokenFor({ gateway: "edge/other" }), tokenFor({ namespace: "b" }), limitToken(forPasswords, LIMIT)];
  for (const token of [...others, forPasswords, "x"]) expect(await ask(token)).toBe("PERMISSION_DENIED");

  const token = tokenFor({});
  const wrongFields = [{ requests: 0 }, { burst: 1.5 }, { seconds: 1e6 }, { requests: "1" }, { name: null }];
  for (const domain of ["", "null", "[]", ...wrongFields.map((field) => ({ ...LIMIT, ...field }))])
    expect(await ask(token, domain), JSON.stringify(domain)).toBe("INVALID_ARGUMENT");
  expect(await ask(token, LIMIT, 5)).toBe("INVALID_ARGUMENT");
  expect([await ask(token), await ask(token)]).toEqual(["OK", "OVER_LIMIT"]);

  running.signal("SIGTERM");
  expect(await running.exitCode).toBe(0);
});

/** Connects to a store, with room for three buckets for each owner. */
function connect(store: StoreOptions) {
  const logs: string[] = [];
  const counts = new StoreCounts(store, pino({}, { write: (line) => logs.push(line) }), 3);
  onTestFinished(() => counts.close());
  const isAdmitted = async (owner: string, bucket: string, rate = LIMIT) =>
    (await counts.take(owner, bucket, rate)).isAdmitted;
  const logged = (text: string) => expect.poll(() => logs.join()).toContain(text);
  return { isAdmitted, logged, logs };
}

test("in the store, an owner's buckets are bounded, refill and expire, and no other owner's are touched", async () => {
  const port = await freePort();
  await startValkey(port);
  const { isAdmitted, logged } = connect({ limitStore: `redis://127.0.0.1:${port}` });
  const store = new Valkey(port, "127.0.0.1");
  onTestFinished(() => store.disconnect());
  await logged("connected");

  expect(await isAdmitted("victim", "ann")).toBe(true);
  for (let index = 0; index < 20; index++) expect(await isAdmitted("flood", String(index))).toBe(true);
  expect([await isAdmitted("victim", "ann"), await isAdmitted("flood", "19")]).toEqual([false, false]);
  expect([await store.hlen("postern:{flood}:buckets"), await store.zcard("postern:{flood}:expiries")]).toEqual([3, 3]);

  const eachSecond = { ...LIMIT, seconds: 1 };
  await isAdmitted("brief", "ann", eachSecond);
  await expect.poll(() => isAdmitted("brief", "ann", eachSecond)).toBe(true);
  await expect.poll(() => store.keys("postern:{brief}*")).toEqual([]);
  expect(await store.ttl("postern:{victim}:buckets")).toBeGreaterThan(86_000);
});

test("a wrong password is logged without being shown, and a corrected Secret needs no restart", async () => {
  const port = await freePort();
  const commands =
    "+eval +evalsha +info +select +time +hget +hset +hdel +zadd +zrem +zrange +zrangebyscore +zcard +ttl +expire";
  await startValkey(
    port,
    "--requirepass",
    "other",
    "--user",
    "postern",
    "on",
    ">right",
    "~postern:*",
    ...commands.split(" "),
  );
  const folder = mount({ username: "postern", password: "mistaken" });
  const { isAdmitted, logged, logs } = connect({
    limitStore: `valkey://127.0.0.1:${port}/1`,
    limitStoreSecret: folder,
  });
  await logged("WRONGPASS");
  await expect(isAdmitted("a", "ann")).rejects.toThrow("Stream isn't writeable");
  expect(logs.join()).not.toContain("mistaken");
  writeFileSync(`${folder}/next`, "right");
  renameSync(`${folder}/next`, `${folder}/password`);
  await logged("connected");
  for (const bucket of ["ann", "b", "c", "d"]) expect(await isAdmitted("a", bucket)).toBe(true);
});

test("the flags for the store are checked, and no message quotes the URL", async () => {
  expect(connectionOptions({ limitStore: "rediss://ann:p%40ss@[::1]/3" })).toMatchObject({
    host: "::1",
    port: 6379,
    db: 3,
    username: "ann",
    password: "p@ss",
    tls: {},
  });
  for (const limitStore of ["localhost:6379", "http://localhost", "redis://localhost/a", "redis://localhost?tls=1"])
    expect(() => connectionOptions({ limitStore })).toThrow("must be a URL such as");
  const limitStore = "redis://localhost";
  expect(() => connectionOptions({ limitStore, limitStoreSecret: "/nonexistent" })).toThrow("does not exist");
  expect(() => connectionOptions({ limitStore, limitStoreSecret: mount({ "ca.crt": "x" }) })).toThrow("has no TLS");

  const { code, stderr } = await postern(["run", mount({}), "--limit-store=http://:hidden@localhost"]);
  expect([code, stderr]).toEqual([2, expect.stringContaining("--limit-store must be a URL")]);
  expect(stderr).not.toContain("hidden");
});
