// A long list of credentials is held once for all the policies that name it, and works as a short one does.
import { expect, test } from "vitest";
import * as m from "../support/manifests.ts";
import { basic, htpasswd, site } from "../support/policies.ts";
import { startPolicyProxy } from "../support/policy-proxy.ts";
import { forThisTest } from "../support/postern.ts";
import { startLoopback } from "../support/issuers.ts";

const FILLERS = Array.from({ length: 3000 }, (_, index) => `filler${index}`);

function secret(name: string, fillers: readonly string[], password = "one") {
  return m.opaqueSecret(name, {
    auth: [htpasswd("Zoë", password), ...fillers.map((each) => htpasswd(each, "x"))].join("\n"),
    "api-keys": [`Acme Inc:${password}`, ...fillers.map((each) => `${each}:key-${each}`)].join("\n"),
  });
}

const zoe = (password: string) => ({ authorization: `Basic ${Buffer.from(`Zoë:${password}`).toString("base64")}` });

/** It answers with the headers that it got, but for those that differ between requests. */
async function startEcho() {
  const echo = await forThisTest(
    startLoopback(({ headers }, response) =>
      response.end(JSON.stringify({ ...headers, host: "", "x-request-id": "" }, Object.keys(headers).sort())),
    ),
  );
  return m.backedService("web", echo);
}

const protect = (name: string, spec: object) => [site(name), m.trafficPolicy(name, `HTTPRoute/${name}`, spec)];

test("a long list gives the client and the backend what a short one does, whatever each policy sets", async () => {
  const { apply, get, pipeline } = await startPolicyProxy();
  const specs = (name: string) => {
    const secretRef = { name };
    return [
      { basicAuth: { secretRef } },
      { basicAuth: { secretRef, realm: " 100%REQ(host)% \\ ", identityHeader: "X-User" } },
      { basicAuth: { secretRef, identityHeader: "Authorization" } },
      { apiKeys: { secretRef } },
      { apiKeys: { secretRef, header: "Authorization", identityHeader: "X-User" } },
      { apiKeys: { secretRef, header: "X-Key", identityHeader: "Authorization" } },
      { apiKeys: { secretRef, identityHeader: "X-Client" }, basicAuth: { secretRef, identityHeader: "X-User" } },
    ];
  };
  await apply([
    ...(await startEcho()),
    secret("short", []),
    secret("long", FILLERS),
    ...["short", "long"].flatMap((name) =>
      // The exempt path keeps a short list in the policy's access listener.
      specs(name).flatMap((spec, index) => protect(`${name}${index}`, { ...spec, exemptPaths: ["/open"] })),
    ),
    ...specs("short").flatMap((spec, index) => protect(`inline${index}`, spec)),
  ]);
  const holders = [...pipeline.resources.extensions!.entries()].filter(([, { body }]) =>
    Buffer.from(body).includes("filler1"),
  );
  expect(holders).toHaveLength(2);

  const forged = {
    "x-user": "admin",
    "x-postern-key": "one",
    "x-postern-identity": "admin",
    "x-postern-key-in": "x-other",
  };
  const requests = [
    {},
    { ...forged, "x-other": "one" },
    { ...zoe("wrong"), "x-api-key": "wrong", "x-key": "wrong" },
    { ...basic("nobody", "one"), "x-api-key": "" },
    { ...zoe("one"), "x-api-key": "one", "x-key": "one", ...forged },
    { authorization: "Bearer one" },
  ];
  // An access listener gets these as one value. Inline, Envoy checks the first.
  const twoKeys = { ...zoe("one"), "x-api-key": ["one", "two"] };
  for (const index of specs("").keys()) {
    const answersOf = (name: string, more: object[] = []) =>
      Promise.all(
        [...requests, ...more].map(async (request) => {
          const { status, headers, body } = await get(`${name}${index}`, request);
          return { status, body, headers: { ...headers, date: "" } };
        }),
      );
    const expected = await answersOf("short", [twoKeys]);
    const spec = JSON.stringify(specs("")[index]);
    expect(new Set(expected.map(({ status }) => status))).toEqual(new Set([200, 401]));
    expect(await answersOf("long", [twoKeys]), spec).toEqual(expected);
    expect(await answersOf("inline"), spec).toEqual(expected.slice(0, -1));
  }
});

test("as a list grows, changes and shrinks, a member's requests never fail, and a revoked password stops at once", async () => {
  const { apply, status } = await startPolicyProxy();
  await apply([
    ...(await startEcho()),
    secret("staff", []),
    ...protect("app", { basicAuth: { secretRef: { name: "staff" } } }),
  ]);
  for (const fillers of [FILLERS, FILLERS.slice(1), []]) {
    const seen = new Set<string>();
    let isLive = false;
    const applied = apply([secret("staff", fillers)]).finally(() => (isLive = true));
    do seen.add(`${await status("app", zoe("one"))} ${await status("app", zoe("wrong"))}`);
    while (!isLive);
    await applied;
    expect([...seen]).toEqual(["200 401"]);
    expect(await status("app", basic("filler0", "x"))).toBe(fillers === FILLERS ? 200 : 401);
  }
});
