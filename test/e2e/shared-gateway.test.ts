// Follows docs/shared-gateway.md in the cluster, by running its commands as they are written. Each team's part runs with that
// team's credentials, which have only what the example's RoleBindings give.
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { selfSigned } from "../support/certificates.ts";
import { apply, get, kubectl, NODE_IP, run } from "../support/cluster.ts";
import * as m from "../support/manifests.ts";
import { textOf } from "../support/pages.ts";
import { forThisTest, ROOT } from "../support/postern.ts";
import { allowRoutes, createMember } from "../support/teams.ts";
import { reach, send, startBackend } from "../support/traffic.ts";

const [setUp, serve, overstep, ...others] = Array.from(
  textOf("shared-gateway.md").matchAll(/^```sh\n(.*?)^```/gms),
  ([, block]) => block!,
);
const folder = mkdtempSync(join(tmpdir(), "postern-guide-"));
symlinkSync(join(ROOT, "examples"), join(folder, "examples"));

afterAll(async () => {
  rmSync(folder, { recursive: true });
  await kubectl("delete proxyconfig edge -n postern-system --ignore-not-found");
  await kubectl("delete namespace edge shop blog --ignore-not-found");
});

function follow(block: string | undefined, kubeconfig = process.env["KUBECONFIG"]!): Promise<string> {
  const script = `cd "$1"; program=$2; export KUBECONFIG=$3; postern() { node "$program" "$@"; }\n${block}`;
  return run("bash", ["-eu", "-c", script, "guide", folder, join(ROOT, "dist/postern.js"), kubeconfig]);
}

async function joinAs(team: string, address: string) {
  const hostname = `${team}.example.com`;
  const { kubeconfig } = await forThisTest(createMember(team, `${team}-team`));
  const { cert, key } = await selfSigned(hostname);
  writeFileSync(join(folder, `${team}.crt`), cert);
  writeFileSync(join(folder, `${team}.key`), key);
  await apply(...m.backedService(`${team}/web`, await forThisTest(startBackend(team, NODE_IP))));
  const output = await follow(serve!.replaceAll("shop", team), kubeconfig);
  const options = {
    host: address,
    servername: hostname,
    ca: cert,
    rejectUnauthorized: true,
    headers: { host: hostname },
  };
  return { kubeconfig, output, options };
}

test("the guide leads to two teams with their own hostnames and certificates on one address", async () => {
  expect(others).toEqual([]);
  await forThisTest(allowRoutes());
  await follow(setUp);
  const address = (await get("gateway main -n edge")).status.addresses[0].value;
  const [shop, blog] = [await joinAs("shop", address), await joinAs("blog", address)];

  const served = () =>
    Promise.all([shop, blog].map(({ options }) => reach(443, "/", { ...options, signal: AbortSignal.timeout(2000) })));
  await expect.poll(served).toEqual(["shop", "blog"]);
  expect(shop.output).toMatch(/Result +Service shop\/web/);
  expect(blog.output).not.toContain("shop");
  const plain = await send(80, "/cart", { host: address, headers: { host: "shop.example.com" } });
  expect(plain).toMatchObject({ status: 308, headers: { location: "https://shop.example.com/cart" } });
  // The header comes from the policy service, which starts for this limit.
  await expect
    .poll(async () => (await send(443, "/", shop.options)).headers)
    .toMatchObject({ "x-content-type-options": "nosniff", "ratelimit-limit": "600" });

  const refusal = await follow(overstep, blog.kubeconfig).catch(({ stdout, stderr }) => stdout + stderr);
  expect(refusal).toContain("shop.example.com belongs to another namespace");
  expect(refusal).toContain("does not let ListenerSets use protocol TCP");
  expect(await served()).toEqual(["shop", "blog"]);
  const { ports } = (await get("service main-postern -n edge")).spec;
  expect(ports.map(({ port }: { port: number }) => port)).not.toContain(5432);
  await expect(follow("postern status --namespace shop", blog.kubeconfig)).rejects.toMatchObject({
    code: 2,
    stdout: "",
  });
});
