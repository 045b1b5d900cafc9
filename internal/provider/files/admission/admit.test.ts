import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { formatField } from "../../../object/field.ts";
import { type KindName, KINDS } from "../../../table/kinds.ts";
import { admit } from "./admit.ts";

const V1 = "apiVersion: gateway.networking.k8s.io/v1";
const route = (spec: string, metadata = "name: web") =>
  `{${V1}, kind: HTTPRoute, metadata: {${metadata}}, spec: {${spec}}}`;
const gateway = (spec: string) => `{${V1}, kind: Gateway, metadata: {name: a}, spec: {gatewayClassName: a, ${spec}}}`;
const core = (kind: string, rest: string) =>
  `{apiVersion: ${kind === "EndpointSlice" ? "discovery.k8s.io/v1" : "v1"}, kind: ${kind}, metadata: {name: a}, ${rest}}`;
const HTTP = "{name: a, port: 80, protocol: HTTP}";

const faults = (text: string) =>
  admit(parse(text)).problems.map(({ field, message }) => `${formatField(field)}: ${message}`);

describe("an admitted object", () => {
  test("loses nulls and gains defaults, also inside defaults", () => {
    expect(admit(parse(route("hostnames: null, rules: null"))).object).toMatchObject({
      metadata: { namespace: "default" },
    });
    expect(admit(parse(route("hostnames: null, rules: null"))).object?.spec).toEqual({
      rules: [{ matches: [{ path: { type: "PathPrefix", value: "/" } }] }],
    });
  });

  test("has no namespace if it is cluster-scoped", () => {
    const text = `{${V1}, kind: GatewayClass, metadata: {name: a, namespace: b}, spec: {controllerName: a.b/c}}`;
    expect(admit(parse(text))).toMatchObject({ ref: { kind: "GatewayClass", namespace: "", name: "a" }, problems: [] });
  });

  test("takes the defaults of each place where an anchor is used", () => {
    const { object } = admit(parse(route("parentRefs: [&r {name: a, port: 80}], rules: [{backendRefs: [*r]}]")));
    expect(object?.spec).toMatchObject({
      parentRefs: [{ kind: "Gateway" }],
      rules: [{ backendRefs: [{ kind: "Service" }] }],
    });
  });

  test("has stringData folded into data", () => {
    const { object } = admit(parse(core("Secret", "data: {a: YQ==, b: YQ==}, stringData: {b: b}")));
    expect(object).toHaveProperty("data", { a: "YQ==", b: "Yg==" });
    expect(object).not.toHaveProperty("stringData");
  });

  test("may be a local backend", () => {
    const spec = "spec: {type: ExternalName, externalName: localhost, ports: [{port: 80}]}";
    expect(KINDS.Service.trim(admit(parse(core("Service", spec))).object!)).toEqual({
      externalName: "localhost",
      ports: [{ name: "", port: 80, protocol: "TCP", targetPort: 80 }],
    });
    expect(faults(core("EndpointSlice", "addressType: IPv4, endpoints: [{addresses: [127.0.0.1]}]"))).toEqual([]);
  });
});

test.each([
  [route("hostname: [a]"), "spec.hostname: unknown field; did you mean hostnames?"],
  [route("backendRefs: []"), "spec.backendRefs: unknown field; check its indentation, or use one of hostnames,"],
  [route("constructor: 1"), "spec.constructor: unknown field"],
  [route("hostnames: a"), "spec.hostnames: must be a list"],
  [route("hostnames: [null]"), "spec.hostnames[0]: must be text"],
  [route("hostnames: ['a:80']"), "spec.hostnames[0]: must be a host name"],
  [route("rules: [{backendRefs: [{name: a, port: '80'}]}]"), "port: must be a whole number; remove the quotes"],
  [route("rules: [{backendRefs: [{name: a, port: 80, weight: .nan}]}]"), "weight: must be a whole number"],
  [route("rules: [{backendRefs: [{name: a}]}]"), "spec.rules[0].backendRefs[0]: Must have port"],
  [route("rules: [{matches: [{method: 1}]}]"), "method: must be text, but YAML reads it as a number"],
  [route("rules: [{timeouts: {request: 1s, backendRequest: 1001ms}}]"), "timeouts: backendRequest timeout cannot"],
  [route("rules: [{filters: [{type: CORS, urlRewrite: {}}]}]"), "spec.rules[0].filters[0]: filter."],
  [route(`rules: [{matches: [{headers: [{name: a, value: "${"a".repeat(4000)} "}]}]}]`), "must be printable ASCII"],
  [route("", ""), "metadata.name: is required"],
  [route("", "name: Web"), "metadata.name: must be lower-case"],
  [route("", "name: a, namespace: a.b"), "metadata.namespace: must be lower-case"],
  [route("", "name: a, labels: {a/b/c: d}"), "metadata.labels.a/b/c: must be an optional"],
  [route("", "name: a, labels: {a/b: c d}"), "metadata.labels.a/b: must be at most 63"],
  [route("", "name: a, annotations: {a: true}"), "metadata.annotations.a: must be text"],
  [route("", "name: a, creationTimestamp: today"), "metadata.creationTimestamp: must be a time"],
  [gateway("listeners: [{name: a, Port: 80, protocol: HTTP}]"), "listeners[0].Port: unknown field; did you mean port?"],
  [gateway(`listeners: [${HTTP}, ${HTTP}]`), "spec.listeners[1]: has the same name as item [0]"],
  [gateway(`listeners: [${HTTP}], addresses: [{value: a}]`), "spec.addresses[0].value: must be an IPv4 or IPv6"],
  [core("Service", "spec: {ports: [{port: 80, targetport: 1}]}"), "did you mean targetPort?"],
  [core("Service", "spec: {type: ExternalName}"), "spec.externalName: is required"],
  [core("Service", "spec: {type: ExternalName, externalName: 'localhost:80'}"), "with no scheme or port"],
  [core("Service", "spec: {ports: [{port: 80, targetPort: '3000'}]}"), "must be a number without quotes"],
  [core("Service", "spec: {}"), "spec.ports: is required"],
  [core("Service", "spec: {ports: [{port: 1}, {port: 2}]}"), "spec.ports: has several ports"],
  [core("EndpointSlice", "addressType: IPv4, endpoints: [{addresses: ['::1']}]"), "endpoints: every address"],
  [core("Secret", "data: {a: plain text}"), "data.a: must be base64"],
  [core("Secret", "type: kubernetes.io/tls, stringData: {tls.crt: a}"), "data: must have tls.crt and tls.key"],
  ["kind: HTTPRoute", "apiVersion: must be gateway.networking.k8s.io/v1 or"],
  ["{apiVersion: gateway.networking.k8s.io/v2, kind: Gateway}", "apiVersion: must be"],
  ["{apiVersion: networking.k8s.io/v1, kind: Gateway}", "apiVersion: must be"],
  ["{apiVersion: apps/v1, kind: Service}", "apiVersion: must be v1"],
  [`{${V1}, kind: HttpRoute}`, "kind: unknown kind; did you mean HTTPRoute?"],
  [`{${V1}, kind: Route}`, "kind: unknown kind; use one of"],
  [V1, "kind: is required"],
  ...["postern.io", "postren.dev", "Postern.dev", "gateway.postern.dev", "postern", "postern.dev.k8s.io"].map(
    (group) => [`{apiVersion: ${group}/v1alpha1, kind: TrafficPolicy}`, "apiVersion: must be postern.dev/v1alpha1"],
  ),
  ["{apiVersion: postern.dev.v1alpha1, kind: ProxyConfig}", "apiVersion: must be postern.dev/v1alpha1"],
  ["{apiVersion: postern.io/v1, kind: TraficPolicy}", "did you mean TrafficPolicy?"],
  ["{apiVersion: postern.io/v1, kind: AccessPolicy, spec: {targetRefs: []}}", "kind: unknown kind"],
  ["{apiVersion: gateway.networking.io/v1, kind: HTTPRoute}", "apiVersion: must be gateway.networking.k8s.io"],
  ["{apiVersion: gatway.networking.k8.io/v1, kind: Gateway}", "apiVersion: must be gateway.networking.k8s.io"],
  ["{metadata: {name: a}, spec: {targetRefs: []}}", "kind: is required"],
  ["{apiVersion: v1, kind: List, items: {}}", "items: must be a list"],
])("one cause gives one fault: case %#", (text, fault) => {
  expect(faults(text)).toEqual([expect.stringContaining(fault)]);
  expect(admit(parse(text)).object).toBeUndefined();
});

test.each([
  "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}}",
  "{apiVersion: networking.istio.io/v1, kind: Gateway, metadata: {name: a}}",
  "{apiVersion: networking.istio.io/v1beta1, kind: ProxyConfig, metadata: {name: a}}",
  "{apiVersion: gateway.kgateway.dev/v1alpha1, kind: TrafficPolicy, metadata: {name: a}, spec: {targetRefs: []}}",
  "{apiVersion: gateway.envoyproxy.io/v1alpha1, kind: BackendTrafficPolicy, spec: {targetRefs: []}}",
  "{apiVersion: policy.linkerd.io/v1beta3, kind: HTTPRoute, metadata: {name: a}}",
  "{apiVersion: poster.dev/v1, kind: Banner, metadata: {name: a}}",
  "{apiVersion: serving.knative.dev/v1, kind: Service, metadata: {name: a}}",
  "{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}",
  "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a}}",
  "{apiVersion: v2, name: chart}",
  "{replicas: 2}",
])("%s is skipped", (text) => {
  expect(admit(parse(text))).toEqual({ problems: [] });
});

test("whatever stands in a field, the object is refused or can be trimmed", () => {
  const samples = [
    core("Namespace", "spec: {}"),
    core("Service", "spec: {type: ExternalName, externalName: a, ports: [{name: a, port: 1, targetPort: 2}]}"),
    core(
      "EndpointSlice",
      "addressType: IPv4, ports: [{port: 1}], endpoints: [{addresses: [10.0.0.1], conditions: {}}]",
    ),
    core("Secret", "data: {tls.crt: YQ==}, stringData: {tls.key: a}"),
    gateway(`listeners: [${HTTP}], addresses: [{value: 10.0.0.1}]`),
  ].map((text) => text.replace("{name: a}", "{name: a, labels: {kubernetes.io/service-name: a}}"));
  const slots = (value: unknown): [Record<string, unknown>, string][] =>
    value && typeof value === "object"
      ? Object.entries(value).flatMap(([key, child]) => [[value, key] as never, ...slots(child)])
      : [];

  const property = fc.property(
    fc.constantFrom(...samples),
    fc.nat(),
    fc.jsonValue({ maxDepth: 1 }),
    (text, n, junk) => {
      const document = parse(text);
      const all = slots(document);
      const [parent, key] = all[n % all.length]!;
      parent[key] = junk;
      const { object } = admit(document);
      if (object) KINDS[object.kind as KindName].trim(object);
    },
  );
  fc.assert(property, { numRuns: 3000, seed: 1 });
});
