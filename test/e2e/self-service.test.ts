// Two teams on one Gateway, with nothing but Kubernetes' own roles in their namespaces.
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { createSpace, NODE_IP, type Space } from "../support/cluster.ts";
import * as m from "../support/manifests.ts";
import { spawnPostern, toYaml } from "../support/postern.ts";
import { allowRoutes, createUser, type User } from "../support/teams.ts";
import { reach, send, startBackend } from "../support/traffic.ts";

const backend = await startBackend("a", NODE_IP);
const routeRoles = await allowRoutes();
let edge: Space, shop: Space, zebra: Space, editor: User, viewer: User, host: string;

const route = (space: Space, name: string, path: string) =>
  m.route(`${space.name}/${name}`, [m.rule(path, "app")], {
    parentRefs: [{ namespace: edge.name, name: "main" }],
    hostnames: ["shop.test"],
  });

beforeAll(async () => {
  [edge, shop, zebra] = await Promise.all([createSpace("edge"), createSpace("shop"), createSpace("zebra")]);
  await edge.apply(m.gateway("main", [m.http(80, { allowedRoutes: { namespaces: { from: "All" } } })]));
  await zebra.apply(...m.backedService("app", backend), route(zebra, "zebra-site", "/theirs"));
  await shop.apply(...m.backedService("app", backend));
  [editor, viewer, host] = await Promise.all([
    createUser(shop.name, "edit"),
    createUser(shop.name, "view"),
    edge.address(),
  ]);
});
afterAll(async () => {
  backend.stop();
  await Promise.all([routeRoles, edge, shop, zebra, editor, viewer].map((each) => each?.stop()));
});

test("an editor applies a route and a policy, and waits until they are live", async () => {
  const policy = m.trafficPolicy(`${shop.name}/size`, "HTTPRoute/web", { maxRequestSize: "1Mi" });
  await editor.apply(route(shop, "web", "/"), policy);
  expect(await editor.postern(["wait", "httproute/web", "trafficpolicy/size"])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/web is live on \d prox.*size is live on/s),
  });
  expect(await reach(80, "/", { host, headers: { host: "shop.test" } })).toBe("a");

  const refused = { stdout: "no\n" };
  await expect(editor.kubectl("auth can-i update trafficpolicies --subresource=status")).rejects.toMatchObject(refused);
  await expect(editor.kubectl("auth can-i create gateways")).rejects.toMatchObject(refused);
  await expect(viewer.kubectl("auth can-i create trafficpolicies")).rejects.toMatchObject(refused);
});

test("a viewer sees that namespace in every command, and nothing of the other team", async () => {
  const outputs: string[] = [];
  async function output(args: string[], stdin?: string): Promise<string> {
    const { code, stdout, stderr } = await viewer.postern(args, { stdin });
    expect(code, stdout + stderr).toBe(0);
    outputs.push(stdout, stderr);
    return stdout;
  }
  await expect.poll(() => output(["status"])).toMatch(/Proxy \S+ +synced +on postern-.*HTTPRoute \S+\/web/s);
  expect(await output(["explain", "http://shop.test/"])).toContain(`Service ${shop.name}/app`);
  expect(await output(["explain", "http://shop.test/theirs"])).toContain("Not this namespace's");
  expect(await output(["diff", "--cluster", "-"], toYaml([route(shop, "web", "/narrower")]))).toContain(
    "now  not this namespace's",
  );

  const dashboard = spawnPostern(["dashboard"], { env: { KUBECONFIG: viewer.kubeconfig } });
  onTestFinished(() => void dashboard.child.kill());
  await expect.poll(() => dashboard.output).toMatchObject({ stdout: expect.stringContaining("http://") });
  const { body } = await send(Number(/:(\d+)\//.exec(dashboard.output.stdout)![1]), "/api/status");
  expect(JSON.parse(body).overview.routes).toMatchObject([{ key: `${shop.name}/web` }]);

  expect([...outputs, body].join()).not.toContain("zebra");
  expect(await viewer.postern(["status", "-n", zebra.name])).toMatchObject({ code: 2, stdout: "" });
});
