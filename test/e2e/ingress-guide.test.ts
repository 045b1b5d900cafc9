// Follows docs/ingress-nginx.md in the cluster, by running its commands as they are written. The old controller itself is not
// there, only its ConfigMap and an Ingress.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { selfSigned } from "../support/certificates.ts";
import { apply, get, kubectl, NODE_IP, run } from "../support/cluster.ts";
import { configMap, ingress, ingressRule } from "../support/ingresses.ts";
import * as m from "../support/manifests.ts";
import { textOf } from "../support/pages.ts";
import { basic, htpasswd } from "../support/policies.ts";
import { ROOT } from "../support/postern.ts";
import { load, reach, startBackend } from "../support/traffic.ts";

const HOST = "shop.example.com";
const [report, serve, tryOut, publish, convert, goBack, ...others] = Array.from(
  textOf("ingress-nginx.md").matchAll(/^```sh\n(.*?)^```/gms),
  ([, block]) => block!,
);
const backend = await startBackend("web", NODE_IP);
const folder = mkdtempSync(join(tmpdir(), "postern-guide-"));

afterAll(async () => {
  backend.stop();
  rmSync(folder, { recursive: true });
  await kubectl("delete proxyconfig ingress-nginx -n postern-system --ignore-not-found");
  await kubectl("delete namespace edge shop ingress-nginx --ignore-not-found");
});

function follow(block: string | undefined): Promise<string> {
  const script = `cd "$1"; program=$2; postern() { node "$program" "$@"; }\n${block}`;
  return run("bash", ["-eu", "-c", script, "guide", folder, join(ROOT, "dist/postern.js")]);
}

test("the guide leads from the report to routes and back, with no failed request and nothing opened", async () => {
  expect(others).toEqual([]);
  const fallback = await selfSigned("default.test");
  writeFileSync(join(folder, "default.crt"), fallback.cert);
  writeFileSync(join(folder, "default.key"), fallback.key);
  const own = await selfSigned(HOST);
  const tls = { tls: [{ hosts: [HOST], secretName: "shop-tls" }] };
  await apply(
    m.namespace("shop"),
    m.namespace("ingress-nginx"),
    configMap("ingress-nginx/ingress-nginx-controller", { "no-auth-locations": "/public" }),
    ...m.backedService("shop/web", backend),
    m.secret("shop/shop-tls", own),
    m.opaqueSecret("shop/users", { auth: htpasswd("ann", "secret") }),
    ingress("shop/web", [ingressRule(HOST, { "/": "web" })], { "auth-type": "basic", "auth-secret": "users" }, tls),
  );

  expect(await follow(report)).toMatch(/^shop +1 +0 +0$/m);
  await follow(serve);
  const address = (await get("gateway main -n edge")).status.addresses[0].value;
  const request = (headers: object) => ({
    host: address,
    servername: HOST,
    ca: own.cert,
    rejectUnauthorized: true,
    headers: { host: HOST, ...headers },
  });
  const asAnn = request(basic("ann", "secret"));
  await expect.poll(() => reach(443, "/", { ...asAnn, signal: AbortSignal.timeout(2000) })).toBe("web");
  expect(await follow(tryOut!.replace("curl ", "curl --user ann:secret "))).toContain("Ingress shop/web");

  expect((await get("ingress web -n shop")).status.loadBalancer).toEqual({});
  await follow(publish);
  await expect
    .poll(async () => (await get("ingress web -n shop")).status.loadBalancer)
    .toMatchObject({ ingress: [{ ip: address }] });

  const [allowed, refused] = [load(443, asAnn, 50), load(443, request({}), 50)];
  const rule = async () =>
    /^Rule +(\w+)/m.exec(await follow(`postern explain https://${HOST}/ --gateway edge/main`))?.[1];
  try {
    await follow(convert);
    await expect.poll(rule).toBe("HTTPRoute");
    await follow(goBack);
    await expect.poll(rule).toBe("Ingress");
    await follow("postern wait ingress/web --namespace shop");
  } finally {
    await Promise.all([allowed.stop(), refused.stop()]);
  }
  expect([...(await allowed.stop())]).toEqual(["web"]);
  expect([...(await refused.stop())]).toEqual([expect.stringMatching(/^401 /)]);
});
