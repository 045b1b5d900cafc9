// What `check` and `diff` need other programs for: kubectl for `-k`, and an API server for other controllers' policies.
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { startApiServer } from "../support/api-server.ts";
import * as m from "../support/manifests.ts";
import { forThisTest, postern, startPostern } from "../support/postern.ts";
import { gateway, object, route, service, writeRepository } from "../support/repository.ts";
import { tool } from "../support/tools.ts";

test("-k checks and compares what kubectl builds", async () => {
  const patch = JSON.stringify([{ op: "replace", path: "/spec/rules/0/backendRefs/0/name", value: "typo" }]);
  const root = writeRepository({
    "base/kustomization.yaml": { resources: ["app.yaml"] },
    "base/app.yaml": [gateway(), service("web"), route("web", "web")],
    "prod/kustomization.yaml": { resources: ["../base"], patches: [{ target: { kind: "HTTPRoute" }, patch }] },
  });
  const [base, prod] = [join(root, "base"), join(root, "prod")];
  const env = { PATH: dirname(tool("kubectl")) };

  const checked = await postern(["check", "-k", prod, "-o", "json"], { env });
  expect(checked).toMatchObject({ code: 1, stderr: "Checked 3 objects: 1 Gateway, 1 HTTPRoute, 1 Service.\n" });
  expect(JSON.parse(checked.stdout)).toMatchObject([
    { file: `<kustomize ${prod}>`, message: expect.stringContaining("Service default/typo") },
  ]);
  expect((await postern(["diff", "-k", base, "-k", prod], { env })).stdout).toContain("Requests that go elsewhere");
  expect((await postern(["explain", "http://web.test/", "-k", base], { env })).stdout).toContain("Service default/web");
  expect(await postern(["check", "-k", root], { env })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/kubectl kustomize .* failed: .*kustomization.yaml/),
  });
  expect((await postern(["check", "-k", base], { env: { PATH: root } })).stderr).toContain(
    "needs kubectl or kustomize",
  );
});

test("over a cluster, another controller's policy there is reported for the routes that Postern would serve", async () => {
  const api = await forThisTest(startApiServer({ crds: "standard" }));
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const definition = {
    group: "kuadrant.io",
    scope: "Namespaced",
    names: { kind: "AuthPolicy", plural: "authpolicies" },
    versions: [{ name: "v1", served: true, storage: true, schema }],
  };
  await api.apply(
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "authpolicies.kuadrant.io", { spec: definition }),
  );
  await api.kubectl(["wait", "--for=condition=Established", "crd/authpolicies.kuadrant.io"]);
  const policyFor = (name: string): object =>
    object("kuadrant.io/v1", "AuthPolicy", name, {
      spec: { targetRef: { group: "gateway.networking.k8s.io", kind: "HTTPRoute", name } },
    });
  const annotations = { "nginx.ingress.kubernetes.io/auth-url": "http://auth.test" };
  await api.apply([
    m.gatewayClass("postern"),
    gateway(),
    gateway("theirs", {}, { gatewayClassName: "other" }),
    service("web"),
    route("live", "web", {}, { annotations }),
    route("moving", "web", { parentRefs: [{ name: "theirs" }] }),
    ...["live", "moving"].map(policyFor),
  ]);
  const env = { KUBECONFIG: api.kubeconfig };
  const serve = await forThisTest(startPostern(["serve", "--proxies=none", "--xds-port=0"], { env }));
  await expect.poll(() => serve.logs("ready")).toHaveLength(1);
  const context = (await api.kubectl(["config", "current-context"])).trim();
  async function overCluster(args: string[], stdin?: string): Promise<unknown> {
    const flags = ["--cluster", `--admin=${serve.adminPort}`, `--context=${context}`, "-o", "json"];
    return JSON.parse((await postern([...args, ...flags], { env, stdin })).stdout);
  }
  const lost = (title: string): object => ({ object: title, message: expect.stringContaining("is lost") });

  expect(await overCluster(["check"])).toMatchObject([lost("AuthPolicy default/live"), lost("HTTPRoute default/live")]);
  const moved = JSON.stringify(route("moving", "web"));
  expect(await overCluster(["check", "-"], moved)).toMatchObject([lost("AuthPolicy default/moving")]);
  expect(await overCluster(["diff", "-"], moved)).toMatchObject({
    access: [{ change: "lost", check: "AuthPolicy default/moving" }],
  });
});
