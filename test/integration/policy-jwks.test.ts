// How proxies follow an issuer's keys: rotation, outages, and how often the issuer is asked.
import { generateKeyPairSync, type KeyObject } from "node:crypto";
import type { ServerResponse } from "node:http";
import { afterAll, beforeAll, expect, test } from "vitest";
import { keyFor, publicJwk, signToken, startLoopback } from "../support/issuers.ts";
import * as m from "../support/manifests.ts";
import { type PolicyGateway, site, startPolicyGateway } from "../support/policies.ts";

const [OLD, NEW] = [keyFor("ES256"), keyFor("ES256")];
const setOf = (...keys: unknown[]) => JSON.stringify({ keys });

/** How the issuer answers each path. */
const answers = new Map<string, (response: ServerResponse) => void>();
const publish = (name: string, body: string, headers: Record<string, string> = {}, status = 200) =>
  answers.set(`/${name}`, (response) => response.writeHead(status, headers).end(body));
const issuer = await startLoopback(({ url = "" }, response) => answers.get(url)?.(response));
const impostor = await startLoopback((_, response) => response.end(setOf(publicJwk(NEW))));
const timesAsked = (name: string) => issuer.asked.filter((path) => path === `/${name}`).length;

let gateway: PolicyGateway;
beforeAll(async () => void (gateway = await startPolicyGateway()));
afterAll(async () => {
  await gateway.stop();
  issuer.stop();
  impostor.stop();
});

const guarded = (name: string, keys = name, more: object = {}) => [
  site(name),
  m.trafficPolicy(name, `HTTPRoute/${name}`, {
    jwt: { issuer: "id", audiences: ["api"], jwksURL: `${issuer.url}/${keys}`, ...more },
  }),
];
const CLAIMS = { iss: "id", aud: "api", exp: Math.floor(Date.now() / 1000) + 3600 };
const bearer = (key: KeyObject, alg?: string, kid?: string) => ({
  authorization: `Bearer ${signToken(key, CLAIMS, alg, kid)}`,
});
// The same tokens throughout, so that a cache of verified tokens would show.
const [OF_OLD, OF_NEW] = [bearer(OLD), bearer(NEW)];
const statuses = async (name: string) => [await gateway.status(name, OF_OLD), await gateway.status(name, OF_NEW)];

test("keys follow their issuer and outlast its failures, and it is asked no more for many policies than for one", async () => {
  const many = Array.from({ length: 20 }, (_, index) => `many${index}`);
  const single = ["one", "emptied", "failing", "garbled", "uncached"];
  for (const name of [...single, "many"]) publish(name, setOf(publicJwk(OLD)));
  publish("cached", setOf(publicJwk(OLD)), { "cache-control": "public, max-age=3600" });
  publish("uncached", setOf(publicJwk(OLD)), { "cache-control": "max-age=3600", age: "3600" });
  const all = (more?: object) => [
    ...[...single, "cached"].flatMap((name) => guarded(name, name, more)),
    ...many.flatMap((name) => guarded(name, "many")),
  ];
  await gateway.apply(all());
  for (const name of [...single, "cached", ...many]) expect(await statuses(name), name).toEqual([200, 401]);

  issuer.asked.length = 0;
  publish("failing", setOf(publicJwk(NEW)), {}, 503);
  publish("garbled", "<html>Down for maintenance</html>");
  for (const name of ["one", "many", "uncached"]) publish(name, setOf(publicJwk(NEW)));
  publish("emptied", setOf());
  for (let kid = 0; kid < 50; kid++)
    expect(await gateway.status("many0", bearer(keyFor("ES256"), "ES256", `${kid}`))).toBe(401);
  for (const name of ["one", "uncached", ...many]) await expect.poll(() => statuses(name)).toEqual([401, 200]);
  await expect.poll(() => statuses("emptied")).toEqual([401, 401]);
  await expect.poll(() => Math.min(timesAsked("failing"), timesAsked("garbled"))).toBeGreaterThan(0);
  expect(timesAsked("many")).toBeLessThanOrEqual(timesAsked("one") + 2);
  expect(timesAsked("cached")).toBe(0);

  await gateway.apply(all({ audiences: ["api", "edited"] }));
  for (const name of ["failing", "garbled", "cached"]) expect(await statuses(name), name).toEqual([200, 401]);
});

test("a request waits for the first keys, and gets 500 and not 401 if there are none", async () => {
  const held: ServerResponse[] = [];
  answers.set("/slow", (response) => void held.push(response));
  publish("dead", "", {}, 503);
  await gateway.apply([...guarded("slow"), ...guarded("dead")]);
  const waiting = [gateway.status("slow", OF_OLD), gateway.status("dead", OF_OLD)];
  expect(await gateway.status("slow")).toBe(401);
  await expect.poll(() => held.length).toBeGreaterThan(1);
  publish("slow", setOf(publicJwk(OLD)));
  for (const response of held) response.end(setOf(publicJwk(OLD)));
  expect(await Promise.all(waiting)).toEqual([200, 500]);

  issuer.asked.length = 0;
  for (let request = 0; request < 40; request++) expect(await gateway.status("dead", OF_OLD)).toBe(500);
  expect(timesAsked("dead")).toBeLessThan(20);
  publish("dead", setOf(publicJwk(OLD)));
  await expect.poll(() => statuses("dead")).toEqual([200, 401]);
});

test("short RSA keys and keys of unknown types are skipped, in a set of any size", async () => {
  const rsa = [1024, 2040, 2048].map((modulusLength) => generateKeyPairSync("rsa", { modulusLength }).privateKey);
  const modulus = Buffer.from(rsa[1]!.export({ format: "jwk" }).n!, "base64url");
  const padded = publicJwk(rsa[1]!, { n: Buffer.concat([Buffer.alloc(4), modulus]).toString("base64url") });
  const unknown = [publicJwk(generateKeyPairSync("ed448").privateKey), { kty: "AKP", pub: "A".repeat(200_000) }];
  const keys = [...unknown, padded, ...rsa.map((key) => publicJwk(key))];
  publish("mixed", JSON.stringify({ keys }, null, 2));
  await gateway.apply(guarded("mixed"));
  for (const alg of ["RS256", "PS256"])
    expect(await Promise.all(rsa.map((key) => gateway.status("mixed", bearer(key, alg))))).toEqual([401, 401, 200]);
});

test("a policy's backendRef supplies no keys to another policy with the same URL", async () => {
  publish("shared", setOf(publicJwk(OLD)));
  await gateway.apply([
    ...m.backedService("impostor", impostor),
    ...guarded("a", "shared", { backendRef: { name: "impostor", port: 80 } }),
    ...guarded("b", "shared"),
  ]);
  expect([await statuses("a"), await statuses("b")]).toEqual([
    [401, 200],
    [200, 401],
  ]);
});
