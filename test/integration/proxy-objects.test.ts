// The objects that `postern serve` makes for a Gateway, on a real API server. No pod runs here; test/e2e has those.
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { GENERATED, type Generated } from "../../internal/proxy/kubernetes/kinds.ts";
import { applyObject, deleteObject } from "../../internal/proxy/kubernetes/writes.ts";
import { type ApiServer, startApiServer } from "../support/api-server.ts";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, type Postern, ROOT, startPostern } from "../support/postern.ts";

const xdsPort = await freePort();
let api: ApiServer;

beforeAll(async () => {
  api = await startApiServer({ crds: "standard" });
  await api.kubectl(["apply", "--filename", join(ROOT, "deploy/chart/crds")]);
  await api.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
  const restricted = { "pod-security.kubernetes.io/enforce": "restricted" };
  await api.apply([
    m.namespace("postern-system"),
    m.namespace("default", restricted),
    m.namespace("unwatched"),
    m.gatewayClass("postern"),
  ]);
});
afterAll(() => api.stop());

const serve = (...args: string[]) =>
  startPostern(["serve", `--xds-port=${xdsPort}`, ...args], { env: { KUBECONFIG: api.kubeconfig } });
const find = (kind: string, name: string, namespace?: string) => () =>
  api.get(kind, name, namespace).catch(() => undefined);
const specOf = (kind: string, name: string) => async () => (await find(kind, name)())?.spec;
const condition = (name: string, type: string) => async () =>
  (await api.get("gateway", name)).status.conditions.find((each: { type: string }) => each.type === type);
const addresses = (name: string) => async () => (await api.get("gateway", name)).status.addresses;
const patch = (kind: string, name: string, change: object, ...flags: string[]) =>
  api.kubectl([
    "patch",
    kind,
    name,
    `--type=${Array.isArray(change) ? "json" : "merge"}`,
    `--patch=${JSON.stringify(change)}`,
    ...flags,
  ]);
const objectsOf = (name: string) => async () =>
  (
    await api.kubectl([
      "get",
      "sa,cm,svc,deploy,ds,hpa,pdb",
      `--selector=gateway.networking.k8s.io/gateway-name=${name}`,
      "--output=name",
    ])
  )
    .split("\n")
    .filter(Boolean);

const configured = (name: string, config: object, listeners = [m.http(80)], spec = {}) => [
  m.proxyConfig(name, config),
  m.gateway(name, listeners, { infrastructure: m.parametersRef(name), ...spec }),
];

async function create(
  name: string,
  config: object = {},
  ...rest: [listeners?: ReturnType<typeof m.http>[], spec?: object]
) {
  await api.apply(configured(name, config, ...rest));
  await expect.poll(find("deployment", `${name}-postern`)).toBeDefined();
  return api.get("deployment", `${name}-postern`);
}

describe("while it runs", () => {
  let postern: Postern;
  beforeAll(async () => void (postern = await serve()));
  afterAll(() => postern.stop());

  test("a Gateway gets its objects, with its metadata, and their pod passes the restricted level", async () => {
    const infrastructure = {
      labels: { team: "a", "app.kubernetes.io/managed-by": "me" },
      annotations: { note: "b", "deployment.kubernetes.io/revision": "0" },
    };
    await api.apply(
      m.gateway("plain", [m.http(80), m.https(443, ["not-yet"]), m.http(19003, { name: "clash" })], { infrastructure }),
    );
    await expect
      .poll(objectsOf("plain"))
      .toEqual(
        ["serviceaccount", "configmap", "service", "deployment.apps", "poddisruptionbudget.policy"].map(
          (kind) => `${kind}/plain-postern`,
        ),
      );
    const { metadata, spec } = await api.get("deployment", "plain-postern");
    const marks = { labels: { team: "a", "app.kubernetes.io/managed-by": "postern" }, annotations: { note: "b" } };
    expect(metadata.annotations).not.toHaveProperty(["deployment.kubernetes.io/revision"]);
    expect(metadata).toMatchObject({ ...marks, ownerReferences: [{ kind: "Gateway", name: "plain" }] });
    expect(spec).toMatchObject({ strategy: { rollingUpdate: { maxUnavailable: 0 } }, template: { metadata: marks } });
    await api.kubectl(
      ["create", "--dry-run=server", "--filename=-"],
      JSON.stringify(m.manifest("v1", "Pod", "probe", { spec: spec.template.spec })),
    );

    expect(await specOf("service", "plain-postern")()).toMatchObject({
      type: "LoadBalancer",
      externalTrafficPolicy: "Local",
      ports: [{ port: 80 }, { port: 443 }],
    });
    await expect
      .poll(condition("plain", "Programmed"))
      .toMatchObject({ status: "False", reason: "AddressNotAssigned" });
    expect((await api.get("gateway", "plain")).status.listeners[2].conditions[0]).toMatchObject({
      reason: "PortUnavailable",
    });
    await patch(
      "service",
      "plain-postern",
      { status: { loadBalancer: { ingress: [{ hostname: "lb.example.com" }] } } },
      "--subresource=status",
    );
    await expect.poll(addresses("plain")).toEqual([{ type: "Hostname", value: "lb.example.com" }]);
    expect(await condition("plain", "Programmed")()).toMatchObject({ status: "False", reason: "Pending" });
  });

  test("status follows a load balancer's address as it vanishes and returns", async () => {
    await create("flapping");
    for (const ips of [["192.0.2.1"], [], ["192.0.2.1"]]) {
      const status = { loadBalancer: { ingress: ips.map((ip) => ({ ip })) } };
      await patch("service", "flapping-postern", { status }, "--subresource=status");
      await expect.poll(addresses("flapping")).toEqual(ips.map((value) => ({ type: "IPAddress", value })));
    }
  });

  test("listeners change the Service in place, and never the pods", async () => {
    const before = await create("ports");
    const { metadata, spec } = await api.get("service", "ports-postern");
    await api.apply(configured("ports", {}, [m.http(80), m.http(81, { name: "more" })]));
    await expect.poll(specOf("service", "ports-postern")).toMatchObject({ ports: [spec.ports[0], { port: 81 }] });
    await api.apply(configured("ports", {}));
    await expect.poll(find("service", "ports-postern")).toMatchObject({ metadata: { uid: metadata.uid }, spec });
    expect((await api.get("deployment", "ports-postern")).metadata.generation).toBe(before.metadata.generation);
  });

  test("edits and deletions are undone, even without labels, and what others own is left", async () => {
    const { spec } = await create("drift");
    const service = await api.get("service", "drift-postern");
    await patch("service", "drift-postern", {
      metadata: { annotations: { cloud: "x" }, finalizers: ["example.com/lb"] },
    });
    await api.kubectl(["scale", "deployment", "drift-postern", "--replicas=4"]);
    for (const change of [
      [{ op: "replace", path: "/spec/ports/0/port", value: 81 }],
      { spec: { selector: { extra: "label" } } },
      { metadata: { labels: null, ownerReferences: null }, spec: { type: "ClusterIP" } },
    ]) {
      await patch("service", "drift-postern", change);
      await expect.poll(find("service", "drift-postern")).toMatchObject({
        metadata: {
          uid: service.metadata.uid,
          labels: service.metadata.labels,
          annotations: { cloud: "x" },
          finalizers: ["example.com/lb"],
        },
        spec: {
          type: "LoadBalancer",
          ports: [{ port: 80 }],
          selector: expect.not.objectContaining({ extra: "label" }),
        },
      });
    }
    await api.kubectl(["set", "image", "deployment/drift-postern", "envoy=other"]);
    await expect.poll(specOf("deployment", "drift-postern")).toEqual({ ...spec, replicas: 4 });

    await api.kubectl(["delete", "configmap/drift-postern", "deployment/drift-postern", "--wait=false"]);
    await expect.poll(objectsOf("drift")).toHaveLength(5);
    // The old pods' tokens die with their account, so a new one brings new pods.
    await api.kubectl(["delete", "serviceaccount/drift-postern", "--wait=false"]);
    await expect
      .poll(async () => (await specOf("deployment", "drift-postern")()).template.metadata)
      .not.toEqual(spec.template.metadata);
  });

  test("an object that is someone else's is never written or deleted", async () => {
    await create("original");
    const { metadata, spec } = await api.get("service", "original-postern");
    const copy = m.manifest(
      "v1",
      "Service",
      "copy",
      { spec: { ports: [{ port: 1 }] } },
      { labels: metadata.labels, annotations: metadata.annotations },
    );
    await api.apply([
      copy,
      m.service("taken-postern"),
      ...configured("taken", {}),
      ...configured("thief", { service: { name: "original-postern" } }),
    ]);
    await expect
      .poll(condition("taken", "Programmed"))
      .toMatchObject({ message: expect.stringContaining("Service default/taken-postern exists") });
    await expect
      .poll(condition("thief", "Programmed"))
      .toMatchObject({ message: expect.stringContaining("is not this Gateway's") });
    expect((await api.get("service", "taken-postern")).spec.selector).toBeUndefined();

    await api.kubectl(["delete", "gateway", "thief"]);
    await expect.poll(objectsOf("thief")).toEqual([]);
    expect(await specOf("service", "original-postern")()).toEqual(spec);
    await api.kubectl(["delete", "gateway", "original"]);
    await expect.poll(objectsOf("original")).toEqual(["service/copy"]);
    await api.kubectl(["delete", "service", "taken-postern", "--wait=false"]);
    await expect.poll(objectsOf("taken")).toHaveLength(5);
  });

  test("neither a write nor a deletion reaches an object that took the name after Postern looked", async () => {
    await api.apply(m.service("raced"));
    const client = api.client();
    const wanted = { ...m.service("raced", { port: 81 }), kind: "Service" } as Generated;
    const earlier = {
      ...wanted,
      metadata: { ...wanted.metadata, uid: "earlier", managedFields: [{ manager: "postern" }] },
    };
    vi.spyOn(client, "get").mockResolvedValueOnce(undefined).mockResolvedValueOnce(earlier);
    await expect(applyObject(client, wanted)).rejects.toMatchObject({ status: 409 });
    await expect(deleteObject(client, wanted)).rejects.toMatchObject({ status: 409 });
    client.close();
    expect(await specOf("service", "raced")()).toMatchObject({ ports: [{ port: 80 }] });
  });

  test("a write that is overtaken by a later leader's is refused", async () => {
    await create("overtaken");
    const client = api.client();
    const earlier = await client.get<Generated>(
      GENERATED.ConfigMap,
      m.manifest("v1", "ConfigMap", "overtaken-postern", {}),
    );
    await patch("configmap", "overtaken-postern", { data: { later: "yes" } });
    vi.spyOn(client, "get").mockResolvedValueOnce(earlier);
    const wanted = {
      ...earlier!,
      metadata: { ...earlier!.metadata, managedFields: undefined, resourceVersion: undefined },
    };
    await expect(applyObject(client, wanted)).rejects.toMatchObject({ status: 409 });
    client.close();
  });

  test("a ProxyConfig shapes the objects, and going from replicas to autoscaling keeps the count", async () => {
    const service = {
      name: "front",
      annotations: { cloud: "x" },
      loadBalancerClass: "example.com/lb",
      loadBalancerSourceRanges: ["192.0.2.0/24"],
      nodePorts: [{ port: 80, nodePort: 30080 }],
      externalTrafficPolicy: "Local",
    };
    const scheduling = {
      nodeSelector: { edge: "yes" },
      topologySpreadConstraints: [{ maxSkew: 1, topologyKey: "zone", whenUnsatisfiable: "DoNotSchedule" }],
    };
    const config = {
      service,
      scheduling,
      addresses: ["edge.example.com"],
      resources: { limits: { cpu: "1000m" } },
      disruptionBudget: { maxUnavailable: 1 },
    };
    const { spec } = await create("shaped", { ...config, replicas: 3 }, undefined, {
      addresses: [{ value: "192.0.2.7" }],
    });
    expect(spec).toMatchObject({
      replicas: 3,
      template: {
        spec: { ...scheduling, containers: [{ resources: { limits: { cpu: "1" }, requests: { memory: "64Mi" } } }] },
      },
    });
    const front = await api.get("service", "front");
    const { name: _, annotations, nodePorts: ports, ...same } = service;
    expect(front).toMatchObject({ metadata: { annotations }, spec: { ...same, ports, loadBalancerIP: "192.0.2.7" } });
    expect(front.spec.externalIPs).toBeUndefined();
    await expect.poll(addresses("shaped")).toEqual([{ type: "Hostname", value: "edge.example.com" }]);
    await expect.poll(specOf("pdb", "shaped-postern")).toMatchObject({ maxUnavailable: 1 });

    await patch("service", "front", [{ op: "add", path: "/spec/loadBalancerSourceRanges/-", value: "0.0.0.0/0" }]);
    await expect.poll(specOf("service", "front")).toMatchObject({ loadBalancerSourceRanges: ["192.0.2.0/24"] });

    // The class of a load balancer cannot change. That is reported, and holds nothing else back.
    await api.apply(
      m.proxyConfig("shaped", {
        service: { ...service, loadBalancerClass: "example.com/other" },
        autoscaling: { minReplicas: 2 },
      }),
    );
    await expect.poll(specOf("hpa", "shaped-postern")).toMatchObject({ minReplicas: 2, maxReplicas: 10 });
    expect((await specOf("deployment", "shaped-postern")()).replicas).toBe(3);
    await expect
      .poll(condition("shaped", "Programmed"))
      .toMatchObject({ message: expect.stringContaining("loadBalancerClass") });
    expect((await api.get("service", "front")).metadata.uid).toBe(front.metadata.uid);
    await api.apply(m.proxyConfig("shaped", { service }));
    await expect.poll(find("hpa", "shaped-postern")).toBeUndefined();
  });

  /** Has Postern write the Deployment again, and gives its count afterwards. */
  async function replicasAfterEdit(name: string, cpu: string, config = {}): Promise<number> {
    await api.apply(m.proxyConfig(name, { ...config, resources: { requests: { cpu } } }));
    const spec = specOf("deployment", `${name}-postern`);
    await expect.poll(async () => (await spec()).template.spec.containers[0].resources.requests.cpu).toBe(cpu);
    return (await spec()).replicas;
  }

  test("there are two proxies by default, until a ProxyConfig or whoever scales them says otherwise", async () => {
    expect((await create("pair")).spec).toMatchObject({
      replicas: 2,
      template: { spec: { topologySpreadConstraints: [{ whenUnsatisfiable: "ScheduleAnyway" }] } },
    });
    expect(await replicasAfterEdit("pair", "21m")).toBe(2);
    expect(await replicasAfterEdit("pair", "22m", { replicas: 1 })).toBe(1);
    await expect.poll(find("pdb", "pair-postern")).toBeUndefined();
    expect(await replicasAfterEdit("pair", "23m")).toBe(2);
    await api.kubectl(["scale", "deployment", "pair-postern", "--replicas=1"]);
    expect(await replicasAfterEdit("pair", "24m")).toBe(1);
  });

  test.each([
    [1, 2],
    [0, 0],
    [5, 5],
  ])("a Deployment whose count of %i has no manager gets %i", async (count, expected) => {
    const name = `unmanaged-${count}`;
    await create(name, { replicas: 3 });
    await replicasAfterEdit(name, "21m");
    const handover = { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: `${name}-postern` } };
    await api.kubectl(["apply", "--server-side", "--field-manager=postern-handover", "-f-"], JSON.stringify(handover));
    await api.kubectl(["scale", "deployment", `${name}-postern`, `--replicas=${count}`]);
    expect(await replicasAfterEdit(name, "22m")).toBe(expected);
  });

  test("the default budget gives way to one of the user's own", async () => {
    await create("budgeted");
    const ours = specOf("pdb", "budgeted-postern");
    await expect.poll(ours).toMatchObject({ maxUnavailable: 1, unhealthyPodEvictionPolicy: "AlwaysAllow" });
    const selector = { matchLabels: { "gateway.networking.k8s.io/gateway-name": "budgeted" } };
    await api.apply(m.manifest("policy/v1", "PodDisruptionBudget", "own", { spec: { selector, minAvailable: 1 } }));
    await expect.poll(ours).toBeUndefined();
    expect(await specOf("pdb", "plain-postern")()).toBeDefined();
    await patch("pdb", "own", [{ op: "replace", path: "/spec/selector", value: {} }]);
    await expect.poll(find("pdb", "plain-postern")).toBeUndefined();
    await api.kubectl(["delete", "pdb", "own"]);
    await expect.poll(ours).toBeDefined();
  });

  test("the operator's annotation replaces a tenant's on a Service that exists, and status says so", async () => {
    const [internal, scheme] = ["internal", "scheme"].map(
      (key) => `service.beta.kubernetes.io/aws-load-balancer-${key}`,
    );
    const asked = { [internal!]: "false", [scheme!]: "internet-facing", team: "a" };
    const annotations = async () => (await find("service", "tenant-postern")())?.metadata.annotations;
    await api.apply(m.gateway("tenant", [m.http(80)], { infrastructure: { annotations: asked } }));
    await expect.poll(annotations).toMatchObject(asked);

    await api.apply(
      m.proxyConfig("postern-system/internal", {
        gateways: [{ namespace: "default", name: "tenant" }],
        service: { annotations: { [internal!]: "true" } },
      }),
    );
    await expect.poll(annotations).toMatchObject({ [internal!]: "true", team: "a" });
    expect(await annotations()).not.toHaveProperty([scheme]);
    await expect
      .poll(condition("tenant", "PartiallyInvalid"))
      .toMatchObject({ status: "True", message: expect.stringContaining(scheme!) });
  });

  test("a Service can go from a load balancer to any other type, and back", async () => {
    await create("retyped");
    for (const [type, externalTrafficPolicy] of [
      ["NodePort", "Cluster"],
      ["LoadBalancer", "Local"],
      ["ClusterIP", undefined],
    ]) {
      await api.apply(m.proxyConfig("retyped", { service: { type } }));
      await expect.poll(specOf("service", "retyped-postern")).toMatchObject({ type });
      expect((await specOf("service", "retyped-postern")()).externalTrafficPolicy).toBe(externalTrafficPolicy);
    }
  });

  test("a renamed Service stays until the new one has an address, and as it is until host ports serve", async () => {
    await create("renamed");
    await api.apply(m.proxyConfig("renamed", { service: { name: "new-name" } }));
    await expect.poll(objectsOf("renamed")).toHaveLength(6);
    await patch(
      "service",
      "new-name",
      { status: { loadBalancer: { ingress: [{ ip: "192.0.2.1" }] } } },
      "--subresource=status",
    );
    await expect.poll(find("service", "renamed-postern")).toBeUndefined();

    await api.apply(
      m.proxyConfig("postern-system/host", { gateways: [{ namespace: "default", name: "renamed" }], hostPorts: true }),
    );
    await expect.poll(find("daemonset", "renamed-postern")).toBeDefined();
    await expect
      .poll(condition("renamed", "Programmed"))
      .toMatchObject({ status: "False", message: expect.stringContaining("Pod Security") });
    expect([(await specOf("service", "new-name")()).type, await objectsOf("renamed")()]).toEqual([
      "LoadBalancer",
      expect.arrayContaining(["deployment.apps/renamed-postern"]),
    ]);
  });

  test("the operator's pod patch is merged by name, and one that Kubernetes refuses shows in status", async () => {
    await create("patched", { service: { type: "ClusterIP" } });
    await expect
      .poll(addresses("patched"))
      .toEqual([{ type: "IPAddress", value: (await specOf("service", "patched-postern")()).clusterIP }]);
    const aim = (spec: object) =>
      api.apply(
        m.proxyConfig("postern-system/aimed", { gateways: [{ namespace: "default", name: "patched" }], ...spec }),
      );
    await aim({
      image: "envoy:held",
      podPatch: { spec: { containers: [{ name: "envoy", env: [{ name: "A", value: "b" }] }] } },
    });
    await expect.poll(specOf("deployment", "patched-postern")).toMatchObject({
      template: { spec: { containers: [{ image: "envoy:held", env: [{ name: "POD_NAME" }, { name: "A" }] }] } },
    });
    await aim({ podPatch: { spec: { noSuchField: 1 } } });
    await expect
      .poll(condition("patched", "Programmed"))
      .toMatchObject({ reason: "NoResources", message: expect.stringContaining("noSuchField") });
    await aim({});
  });
});

describe("across restarts", () => {
  const isIdle = (postern: Postern) => async () => [
    postern.logs("writing status").length,
    await postern.metric("postern_status_backlog"),
  ];

  test("a typo in a parametersRef keeps the last valid settings, which a tenant cannot forge", async () => {
    const first = await forThisTest(serve());
    const { spec } = await create("typo", { replicas: 2 });
    await api.apply(
      ["typo", "never"].map((name) => m.gateway(name, [m.http(80)], { infrastructure: m.parametersRef("nothing") })),
    );
    await expect.poll(condition("typo", "Accepted")).toMatchObject({ status: "False", reason: "InvalidParameters" });
    await first.stop();

    await api.kubectl(["delete", "deployment", "typo-postern"]);
    const second = await forThisTest(serve());
    await expect.poll(specOf("deployment", "typo-postern")).toEqual(spec);
    expect(await objectsOf("never")()).toEqual([]);

    const aimed = m.proxyConfig("postern-system/fix", {
      gateways: [{ namespace: "default", name: "typo" }],
      image: "fixed",
    });
    await api.apply(aimed);
    await expect
      .poll(specOf("deployment", "typo-postern"))
      .toMatchObject({ replicas: 2, template: { spec: { containers: [{ image: "fixed" }] } } });
    await api.kubectl(["delete", "proxyconfig", "fix", "--namespace=postern-system"]);
    await expect.poll(specOf("deployment", "typo-postern")).toEqual(spec);

    await patch("configmap", "typo-postern", {
      data: { "settings.v1.json": JSON.stringify({ ofClass: {}, ofGateway: { image: "forged" } }) },
    });
    await create("later");
    expect(await specOf("deployment", "typo-postern")()).toEqual(spec);
    await second.stop();
  });

  test("leftovers go when Postern returns, and a new leader writes nothing that is right already", async () => {
    await api.kubectl(["delete", "gateways", "--all"]);
    const leader = await forThisTest(serve());
    await expect.poll(objectsOf("later")).toEqual([]);
    await create("kept", {
      replicas: 2,
      disruptionBudget: { minAvailable: 1 },
      resources: { limits: { cpu: "0.5", memory: "1.5Gi" } },
    });
    await expect.poll(objectsOf("kept")).toHaveLength(5);
    await expect
      .poll(() => api.kubectl(["get", "deployments", "--output=name"]))
      .toBe("deployment.apps/kept-postern\n");
    await expect.poll(isIdle(leader)).toEqual([1, 0]);

    const writes = () => api.requests(/,resource="(?!leases|endpoints).*verb="(APPLY|PATCH|POST|PUT|DELETE)"/);
    const before = await writes();
    await leader.stop();
    const next = await forThisTest(serve());
    await expect.poll(isIdle(next)).toEqual([1, 0]);
    expect(await writes()).toBe(before);
    await api.kubectl(["delete", "service", "kept-postern", "--wait=false"]);
    await expect.poll(objectsOf("kept")).toHaveLength(5);
  });

  test("a Service outlives its class and a lost election, until its Gateway is deleted or moves", async () => {
    await api.kubectl(["delete", "gateways", "--all"]);
    const first = await forThisTest(serve());
    const names = ["stays", "deleted", "moved", "replaced", "orphaned"];
    for (const name of names) await create(name, { replicas: 2 });
    const ingress = [{ ip: "192.0.2.1" }];
    await patch("service", "stays-postern", { status: { loadBalancer: { ingress } } }, "--subresource=status");
    await expect.poll(addresses("stays")).toEqual([{ type: "IPAddress", value: "192.0.2.1" }]);
    const service = await api.get("service", "stays-postern");
    // From here, its settings exist only in its ConfigMap.
    await api.kubectl(["delete", "proxyconfig", "stays"]);
    const waiting = (name: string) => [`configmap/${name}-postern`, `service/${name}-postern`];

    await api.apply(m.gatewayClass("next"));
    await api.kubectl(["delete", "gatewayclass", "postern"]);
    for (const name of names) await expect.poll(objectsOf(name)).toEqual(waiting(name));
    await expect.poll(addresses("stays")).toEqual([]);

    await api.kubectl(["delete", "gateway", "deleted"]);
    await patch("gateway", "moved", { spec: { gatewayClassName: "elsewhere" } });
    await patch("service", "orphaned-postern", { metadata: { ownerReferences: null } });
    await api.kubectl(["delete", "gateway", "orphaned"]);
    for (const name of ["deleted", "moved", "orphaned"]) await expect.poll(objectsOf(name)).toEqual([]);
    await first.stop();

    // The class is back, but younger than the one that took over.
    await api.apply(m.gatewayClass("postern"));
    await api.kubectl(["delete", "gateway", "replaced"]);
    await api.apply(m.gateway("replaced", [m.http(80)]));
    const second = await forThisTest(serve());
    await expect.poll(objectsOf("replaced")).toEqual([]);
    await expect.poll(isIdle(second)).toEqual([1, 0]);
    expect(await objectsOf("stays")()).toEqual(waiting("stays"));

    await api.kubectl(["delete", "gatewayclass", "next"]);
    await expect.poll(specOf("deployment", "stays-postern")).toMatchObject({ replicas: 2 });
    await expect.poll(addresses("stays")).toEqual([{ type: "IPAddress", value: "192.0.2.1" }]);
    expect(await api.get("service", "stays-postern")).toEqual(service);
  });

  test("--watch-namespaces leaves every other namespace alone", async () => {
    await api.apply(m.gateway("unwatched/web", [m.http(80)]));
    await forThisTest(serve("--watch-namespaces=default"));
    await create("watched");
    expect(await find("service", "web-postern", "unwatched")()).toBeUndefined();
  });
});
