// A JWT filter polls for keys for as long as Envoy keeps it, which can be long after its policy has changed or gone.
import { expect, test } from "vitest";
import type { XdsProtocol } from "../../internal/xds/encode/bootstrap.ts";
import { jwksOf, signToken, startIssuer, startLoopback } from "../support/issuers.ts";
import * as m from "../support/manifests.ts";
import { createTestPipeline } from "../support/pipeline.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest } from "../support/postern.ts";
import { reach } from "../support/traffic.ts";
import { GATEWAY, startEnvoy, startXds } from "../support/xds.ts";

const JWT = { issuer: "id", audiences: ["api"] };
const policy = (spec: object) => m.trafficPolicy("tokens", "HTTPRoute/api", spec);

async function startProxy(protocol: XdsProtocol, manifests: m.Manifest[]) {
  const port = await freePort();
  const pipeline = createTestPipeline({ allowExternalBackends: true });
  const route = m.route("api", [m.rule("/", "nothing")]);
  pipeline.change([m.gatewayClass("postern"), m.gateway("main", [m.http(port)]), route, ...manifests]);
  const xds = await startXds(pipeline.resources, 0, { graceMs: 100 });
  xds.server.open();
  const envoy = await startEnvoy(xds.port, protocol, GATEWAY, undefined, 60);
  await expect.poll(() => reach(port)).toBe(401);

  /** What Envoy has logged once it has lost the issuer's cluster, and a filter has polled since. */
  async function errorsAfterNextPoll(): Promise<string[]> {
    await expect.poll(() => envoy.admin("/clusters")).not.toContain("issuer:");
    const polls = () => envoy.stat("jwks_fetch_(success|failed)");
    const before = await polls();
    await expect.poll(polls).toBeGreaterThan(before);
    return envoy.errors;
  }
  return { port, pipeline, errorsAfterNextPoll };
}

test("the filter of a deleted policy, which state of the world keeps while its listener drains, causes no error", async () => {
  const issuer = await forThisTest(startLoopback((_, response) => response.writeHead(503).end()));
  const guard = policy({ jwt: { ...JWT, jwksURL: `${issuer.url}/keys` } });
  const { pipeline, errorsAfterNextPoll } = await startProxy("sotw", [guard]);
  pipeline.change([], [guard]);
  expect(await errorsAfterNextPoll()).toEqual([]);
});

test("the filter of an edited policy, which a request in flight keeps, causes no error", async () => {
  const [issuer, auth] = [await forThisTest(startIssuer()), await forThisTest(startLoopback(() => {}))];
  const forwardAuth = { backendRef: { name: "auth", port: 80 } };
  const { port, pipeline, errorsAfterNextPoll } = await startProxy("delta", [
    ...m.backedService("auth", auth),
    policy({ forwardAuth, jwt: { ...JWT, jwksURL: `${issuer.url}/keys` } }),
  ]);
  const token = signToken(issuer.key, { iss: "id", aud: "api", exp: Math.floor(Date.now() / 1000) + 3600 });
  void reach(port, "/", { headers: { authorization: `Bearer ${token}` } });
  await expect.poll(() => auth.asked).toHaveLength(1);
  pipeline.change([policy({ forwardAuth, jwt: { ...JWT, jwks: jwksOf(issuer.key) } })]);
  expect(await errorsAfterNextPoll()).toEqual([]);
});
