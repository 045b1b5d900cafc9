// What a Gateway's status says of its pods and their Service.
import { expect, test } from "vitest";
import * as m from "../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../test/support/pipeline.ts";

interface ObservedObject {
  readonly service?: object;
  readonly podStatus?: object;
}

function worldWith(config: object, { service = {}, podStatus = {} }: ObservedObject = {}, gatewaySpec: object = {}) {
  const pipeline = createTestPipeline({ proxies: "kubernetes", bind: "0.0.0.0" });
  const owned = { annotations: { "postern.dev/gateway": "main" }, ownerReferences: [{ kind: "DaemonSet" }] };
  const put = (object: m.Manifest) =>
    pipeline
      .fleet!.observed.feeds()
      .find(({ resource }) => resource.kind === object.kind)!
      .put(object);
  put(m.manifest("v1", "Service", "main-postern", { spec: service }, owned));
  put(m.manifest("v1", "Pod", "proxy", { status: podStatus }, owned));
  pipeline.change([
    m.gatewayClass("postern", m.parametersRef("settings", "postern-system")),
    m.proxyConfig("postern-system/settings", config),
    m.gateway("main", [m.http(80)], gatewaySpec),
  ]);
  const { addresses, conditions } = pipeline.statuses.Gateway.get("default/main")!;
  return {
    binds: pipeline.ir.gateways.get("default/main")!.addresses,
    addresses: addresses?.map(({ value }) => value),
    message: (type: string) => conditions.find((each) => each.type === type)?.message,
  };
}

const [IPV4, IPV6] = ["192.0.2.1", "2001:db8::1"];

test.each([
  [{ service: { type: "NodePort" } }, ["IPv4"], [IPV4]],
  [{ service: { type: "NodePort", ipFamilies: ["IPv6"] } }, ["IPv6"], [IPV6]],
  [{ service: { type: "NodePort", ipFamilyPolicy: "PreferDualStack" } }, ["IPv4", "IPv6"], [IPV4, IPV6]],
  [{ hostPorts: true }, ["IPv4"], [IPV4]],
  [{ hostPorts: true, service: { ipFamilyPolicy: "PreferDualStack" } }, ["IPv4", "IPv6"], [IPV4, IPV6]],
])("with %j, only the addresses of a dual-stack node that serve are published", (config, ipFamilies, expected) => {
  const podStatus = { hostIPs: [{ ip: IPV4 }, { ip: IPV6 }] };
  expect(worldWith(config, { service: { ipFamilies }, podStatus }).addresses).toEqual(expected);
});

test("proxies listen on IPv6 if their Gateway asks for an IPv6 cluster IP", () => {
  const bindsFor = (config: object, address: object) => worldWith(config, {}, { addresses: [address] }).binds;
  expect(bindsFor({}, { routability: "Cluster", value: IPV6 })).toEqual(["::"]);
  expect(bindsFor({ service: { type: "ClusterIP" } }, { value: IPV6 })).toEqual(["::"]);
  expect(bindsFor({}, { routability: "Cluster", value: IPV4 })).toEqual(["0.0.0.0"]);
});

test.each([
  ["docker.io/envoyproxy/envoy:distroless-v1.39.3", "1.39.3"],
  ["envoyproxy/envoy-contrib:v1.41-latest", "1.41"],
  ["registry.example:5000/mirror/envoy:1.33.2-debian-12@sha256:0a1b", "1.33.2"],
  ["docker.io/envoyproxy/envoy:distroless-v1.40.0", undefined],
  ["envoyproxy/envoy:v1.40-latest", undefined],
  ["envoyproxy/envoy:distroless-dev", undefined],
  ["registry.example/envoy:1.2.0", undefined],
  ["registry.example/our-proxy:v1.33.2", undefined],
])("the image %s has the unsupported version %s", (image, version) => {
  const message = worldWith({ image }).message("postern.dev/UnsupportedEnvoy");
  expect(message?.match(/has Envoy (\S+),/)?.[1]).toBe(version);
});

test("an Envoy that exits at its start may be too old, unlike one that is killed", () => {
  function programmedAfter(exitCode: number) {
    const waiting = { reason: "CrashLoopBackOff", message: "back-off 10s" };
    const containerStatuses = [{ name: "envoy", state: { waiting }, lastState: { terminated: { exitCode } } }];
    return worldWith({}, { podStatus: { containerStatuses } }).message("Programmed");
  }
  expect(programmedAfter(1)).toMatch(/CrashLoopBackOff.*An Envoy older than/);
  expect(programmedAfter(137)).toBe("Pod proxy is CrashLoopBackOff: back-off 10s");
});
