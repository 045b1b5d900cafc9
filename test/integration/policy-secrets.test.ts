// What a policy's Secrets hold is shown nowhere.
import { expect, test } from "vitest";
import { derive } from "../../internal/collection/derive.ts";
import type { AccessListener } from "../../internal/ir/access.ts";
import { buildResources } from "../../internal/xds/encode/resources.ts";
import type { ProxyRejection } from "../../internal/xds/server/server.ts";
import * as m from "../support/manifests.ts";
import { createTestPipeline } from "../support/pipeline.ts";
import { htpasswd, site } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { postern, toYaml } from "../support/postern.ts";
import { reach } from "../support/traffic.ts";
import { startEnvoy, startXds } from "../support/xds.ts";

const MARK = "hush".repeat(4);
const USER = htpasswd("ann", "one");
const HMAC = JSON.stringify({ keys: [{ kty: "oct", k: MARK }] });
const DATA = { auth: USER, "api-keys": `ci:a'"${MARK}`, "jwks.json": HMAC, "client-secret": MARK };
const ref = { name: "all" };
const NOWHERE = "http://127.0.0.1:1";
const RULES = {
  basic: { basicAuth: { secretRef: ref } },
  keys: { apiKeys: { secretRef: ref } },
  jwt: { jwt: { issuer: "a", audiences: ["api"], jwksRef: { kind: "Secret", ...ref } } },
  oidc: {
    oidc: {
      issuer: NOWHERE,
      clientID: "a",
      allowAnyAccount: true,
      clientSecretRef: ref,
      authorizationURL: NOWHERE,
      tokenURL: NOWHERE,
    },
  },
};

const manifests = (port: number, data: object) => [
  m.gatewayClass("postern"),
  m.gateway("main", [m.http(port)]),
  m.opaqueSecret("all", data),
  ...Object.entries(RULES).flatMap(([name, spec]) => [
    site(name, [{}]),
    m.trafficPolicy(name, `HTTPRoute/${name}`, spec),
  ]),
];

function expectNoSecret(text: string): void {
  const pipeline = createTestPipeline({ source: "files" });
  pipeline.change(manifests(80, DATA));
  const [sessionKey] = [...pipeline.ir.accessListeners.entries()].flatMap(([, { oidc }]) => oidc?.sessionKey ?? []);
  for (const secret of [MARK, btoa(MARK), USER.slice(-20), sessionKey!]) expect(text).not.toContain(secret);
}

const translate = (stage: string, data: object) =>
  postern(["translate", "-", `--to=${stage}`], { stdin: toYaml(manifests(80, data)) });

test.each(["ir", "xds"])("translating to %s shows each rule, and no secret", async (stage) => {
  const { stdout, stderr } = await translate(stage, DATA);
  // An access listener is named in the first way, and an inline filter in the second.
  for (const name of Object.keys(RULES))
    expect(stdout, stderr).toMatch(new RegExp(`policy:default:${name}|default/${name}\\+`));
  expect(stdout).not.toContain("closed: true");
  expectNoSecret(stdout + stderr);
});

test("status says what is wrong with a Secret without quoting it", async () => {
  const { stdout, stderr } = await translate("status", {
    auth: `ann:${MARK}`,
    "api-keys": MARK,
    "jwks.json": HMAC.replace(`"${MARK}"`, MARK),
  });
  for (const field of ["basicAuth.secretRef", "apiKeys.secretRef", "jwt.jwksRef"])
    expect(stdout).toContain(`spec.${field}`);
  expectNoSecret(stdout + stderr);
});

/** The translator lets nothing through that Envoy rejects. */
function spoil({ basicAuth, apiKeys, jwt, oidc, ...rest }: AccessListener): AccessListener {
  return {
    ...rest,
    basicAuth: basicAuth && { ...basicAuth, users: `${USER}\n${USER}` },
    apiKeys: apiKeys && { ...apiKeys, keys: `${apiKeys.keys}\n${apiKeys.keys}` },
    jwt: jwt && { ...jwt, jwks: HMAC.slice(0, -1) },
    oidc: oidc && { ...oidc, authorizationUrl: "no URL" },
  };
}

test("access rules that Envoy rejects are not quoted in the log, nor in what Events are made of", async () => {
  const pipeline = createTestPipeline({ source: "files" });
  const resources = buildResources({
    ...pipeline.ir,
    accessListeners: derive("spoiled", pipeline.ir.accessListeners, spoil),
  });
  const listenerPort = await freePort();
  const all = manifests(listenerPort, DATA);
  pipeline.change(all.filter(({ kind }) => kind !== "TrafficPolicy"));
  const { server, port, logs } = await startXds(resources);
  const rejections: ProxyRejection[] = [];
  server.rejections.subscribe((each) => rejections.push(each));
  server.open();
  await startEnvoy(port, "delta");
  await expect.poll(() => reach(listenerPort)).toBe(404);

  pipeline.change(all);
  await expect
    .poll(() => new Set(rejections.map(({ object }) => object)))
    .toEqual(new Set(Object.keys(RULES).map((name) => `TrafficPolicy default/${name}`)));
  // The login is in an access listener, and the other rules are inline.
  expect(new Set(rejections.map(({ type }) => type))).toEqual(new Set(["extensions", "routes"]));
  expect(JSON.stringify(rejections)).toMatch(/Duplicated credential/);
  expectNoSecret(JSON.stringify([logs, rejections]));
});
