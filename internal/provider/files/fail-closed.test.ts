import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import * as m from "../../../test/support/manifests.ts";
import type { KubeObject } from "../../kube/object.ts";
import { keyOf } from "../../object/ref.ts";
import { formatFileProblem } from "./file-problem.ts";
import { Inventory } from "./inventory.ts";
import type { Content } from "./read.ts";

const yaml = (...manifests: m.Manifest[]) => manifests.map((each) => stringify(each)).join("---\n");
const ip = { allow: ["10.0.0.0/8"] };
const externalAuth = { protocol: "HTTP", backendRef: { name: "auth", port: 80 }, http: {} };

const BASE = yaml(m.gateway("main", [m.http(80)]), m.route("open", [m.rule("/", "web")]));
const ADMIN = yaml(m.route("admin", [m.rule("/admin", "web")]));
const POLICY = yaml(m.trafficPolicy("staff", "HTTPRoute/admin", { ip }));
const SET = yaml(m.object("ListenerSet", "set", { parentRef: { name: "main" }, listeners: [m.http(80)] }));
const DEPLOYMENT = yaml(m.manifest("apps/v1", "Deployment", "web", { spec: { replicas: 1 } }));
const broken = (text: string) => `${text}\tspec: {`;
const inUtf16 = (ascii: string): Content => ({ error: "is not UTF-8 text", ascii });

type Files = Record<string, string | Content | undefined>;

function start(files: Files) {
  const stored = new Map<string, KubeObject>();
  const inventory = new Inventory([], {
    put: (kind, object) => stored.set(`${kind} ${keyOf(object.metadata)}`, object),
    remove: (kind, key) => stored.delete(`${kind} ${key}`),
  });
  const apply = (changes: Files) =>
    inventory.apply(
      new Map(Object.entries(changes).map(([file, each]) => [file, typeof each === "string" ? { text: each } : each])),
    ).problems;
  const problems = apply({ "base.yaml": BASE, ...files });
  const stoppers = [...new Set(problems.filter(({ leavesOpen }) => leavesOpen).map(({ file }) => file))];
  return { stored, apply, problems, stoppers };
}

describe("at the start", () => {
  test.each<[string, string | Content]>([
    ["cannot be opened", { error: "cannot be read: permission denied" }],
    ["is in another encoding", inUtf16(POLICY)],
    ["is not text", inUtf16("PK")],
    ["has too many documents", POLICY + "---\n".repeat(50_001)],
    ["is broken YAML", broken(POLICY)],
    ["is broken YAML with a misspelt kind", broken(POLICY.replace("TrafficPolicy", "Policy"))],
    ["has no kind", POLICY.replace("kind: TrafficPolicy\n", "")],
    ["has neither kind nor apiVersion", POLICY.slice(POLICY.indexOf("metadata"))],
    ["has an unknown kind", POLICY.replace("TrafficPolicy", "Access")],
    ["has a misspelt namespace field", POLICY.replace("namespace: default", "namspace: shop")],
    ["has its namespace outside metadata", `${POLICY.replace("  namespace: default\n", "")}namespace: shop`],
    ["has its rule inside a target", POLICY.replace(/  ip:[^]*/, "      ip: {}")],
    ["is in a list with no items", stringify({ apiVersion: "v1", kind: "List", item: [{ kind: "TrafficPolicy" }] })],
    ["has the name of another", `${POLICY}---\n${POLICY.replace("name: admin", "name: open")}`],
    ["is for a backend's TLS", yaml(m.object("BackendTLSPolicy", "tls", { targetRef: {} }))],
    ["is the operator's", yaml(m.proxyConfig("postern-system/edge", { gateway: [] }))],
  ])("a policy that %s stops it", (_, content) => {
    expect(start({ "route.yaml": ADMIN, "x.yaml": content }).stoppers).toEqual(["x.yaml"]);
  });

  test.each([
    ["a misspelt field", POLICY.replace("ip:", "ipp:")],
    ["another group", POLICY.replace("postern.dev", "postern.io")],
    ["no apiVersion", POLICY.replace(/apiVersion.*\n/, "")],
    ["a misspelt kind", POLICY.replace("TrafficPolicy", "TraficPolicy")],
    ["its rule beside spec", POLICY.replace(/  ip:[^]*/, "ip: {}")],
    ["its rule inside another field", POLICY.replace(/  ip:[^]*/, "  compression:\n    basicAuth: {}")],
  ])("a policy with %s closes its targets", (_, policy) => {
    const { stored, problems, stoppers } = start({ "route.yaml": ADMIN, "policy.yaml": policy });
    expect([problems.length, stoppers]).toEqual([1, []]);
    expect(stored.get("TrafficPolicy default/staff")).toMatchObject({ malformed: true });
  });

  test.each([
    ["backendRefs", "backendRef"],
    ["port: 80", "port: http"],
    ["gateway.networking.k8s.io", "gateway.networking.io"],
    ["HTTPRoute", "HttpRoute"],
  ])("a protected route with %j as %j keeps its matches, and has no backend", (right, wrong) => {
    const { stored, stoppers } = start({ "route.yaml": ADMIN.replace(right, wrong), "policy.yaml": POLICY });
    expect(stoppers).toEqual([]);
    expect(stored.get("HTTPRoute default/admin")?.spec).toHaveProperty("rules", [{ matches: [m.prefix("/admin")] }]);
  });

  test.each([
    ["matches", "matchs"],
    ["matches", "when"],
    ["path:", "pth:"],
    ["PathPrefix", "Prefix"],
    ["parentRefs", "parentRef"],
    ["  rules:", "  hostname: a.test\n  rules:"],
    ["  rules:", "hostnames: [a.test]\nrules:\n  x:"],
    ["  name: admin", "  nmae: admin"],
    ["  name: admin", "  name: Admin"],
    ["kind: HTTPRoute", "kind: Route"],
    ["kind: HTTPRoute\n", ""],
    ["  rules:", "\trules:"],
  ])("a route with %j as %j stops it, but only if it is protected", (right, wrong) => {
    const files = { "route.yaml": ADMIN.replace(right, wrong) };
    expect(start({ ...files, "policy.yaml": POLICY }).stoppers).toEqual(["route.yaml"]);
    const { problems, stoppers } = start({ ...files, "policy.yaml": POLICY.replace("name: admin", "name: open") });
    expect([problems.length > 0, stoppers]).toEqual([true, []]);
  });

  test.each([
    ["an ExternalAuth filter", yaml(m.route("a", [{ match: [], filters: [{ type: "ExternalAuth", externalAuth }] }]))],
    ["a policy on a Gateway", yaml(m.gateway("own", [{ name: "a" }]), m.trafficPolicy("p", "Gateway/own", { ip }))],
    [
      "a policy on a ListenerSet",
      `${SET.replace("port", "prot")}---\n${yaml(m.trafficPolicy("p", "ListenerSet/set", { ip }))}`,
    ],
    [
      "a policy on a ListenerSet's route",
      [SET.replace("port", "prot"), ADMIN.replace("name: main", "{ kind: ListenerSet, name: set }"), POLICY].join(
        "---\n",
      ),
    ],
    [
      "a Gateway's policy that another route skips",
      `${ADMIN.replace("matches", "matchs")}---\n${yaml(
        m.trafficPolicy("all", "Gateway/main", { ip, exemptNamespaces: ["default"] }),
        m.trafficPolicy("skip", "HTTPRoute/open", { skipInheritedAccess: true }),
      )}`,
    ],
  ])("a refused object is also protected by %s", (_, text) => {
    expect(start({ "x.yaml": text }).stoppers).toEqual(["x.yaml"]);
  });

  test.each<[string, string | Content]>([
    ["a Deployment in another encoding", inUtf16(DEPLOYMENT)],
    ["a template of a Service", "kind: Service\nspec:\n  externalTrafficPolicy: {{ .Values.policy }}"],
    ["broken YAML with a policy in a comment", broken(`# kind: TrafficPolicy\n${DEPLOYMENT}`)],
    [
      "a policy with no access rule",
      yaml(m.trafficPolicy("zip", "HTTPRoute/admin", { compression: { encoding: [] } })),
    ],
    ["a second copy of a policy", POLICY],
    ["a Gateway's own ProxyConfig", yaml(m.proxyConfig("own", { replica: 1 }))],
  ])("%s is a mistake that stops and closes nothing", (_, content) => {
    const { stored, problems, stoppers } = start({ "route.yaml": ADMIN, "policy.yaml": POLICY, "x.yaml": content });
    expect([problems.length, stoppers]).toEqual([1, []]);
    expect([...stored.values()].filter((each) => "malformed" in each)).toEqual([]);
  });
});

describe("later", () => {
  const BLOG = yaml(m.route("blog", [m.rule("/blog", "web")]));

  test.each<[string, string | Content]>([
    ["in another encoding", inUtf16(POLICY)],
    ["broken", broken(POLICY)],
    ["for its Gateway, and broken", broken(yaml(m.trafficPolicy("staff", "Gateway/main", { ip })))],
    ["too large", { error: "is larger than 8 MiB" }],
  ])("a new route waits for a policy that is %s", (_, content) => {
    const { stored, apply } = start({});
    apply({ "policy.yaml": content });
    expect(apply({ "route.yaml": ADMIN }).map(formatFileProblem)).toContainEqual(
      expect.stringMatching(/^route.yaml:1: HTTPRoute default.admin: stays as it was.* policy.yaml/),
    );
    expect(stored.has("HTTPRoute default/admin")).toBe(false);
    expect(apply({ "policy.yaml": POLICY })).toEqual([]);
    expect(stored.has("HTTPRoute default/admin")).toBe(true);
  });

  test("a new route waits for a policy whose last good version does not name it", () => {
    const { stored, apply } = start({ "policy.yaml": POLICY.replace("name: admin", "name: open") });
    apply({ "route.yaml": ADMIN, "policy.yaml": POLICY.replace("ip:", "ipp:") });
    expect(stored.has("HTTPRoute default/admin")).toBe(false);
  });

  test("routes that the policy does not name go on changing", () => {
    const { stored, apply } = start({ "route.yaml": ADMIN, "policy.yaml": POLICY });
    expect(apply({ "policy.yaml": inUtf16(POLICY), "blog.yaml": BLOG })).toHaveLength(1);
    expect(stored.has("HTTPRoute default/blog")).toBe(true);
  });

  test("a Secret and a new policy apply even beside a file that may hold anything", () => {
    const { stored, apply } = start({ "route.yaml": ADMIN });
    apply({ "x.yaml": { error: "cannot be read" }, "y.yaml": `${POLICY}---\n${yaml(m.opaqueSecret("users", {}))}` });
    expect([stored.has("Secret default/users"), stored.has("TrafficPolicy default/staff")]).toEqual([true, true]);
  });

  test.each([
    ["policy.yaml", POLICY],
    ["route.yaml", ADMIN],
  ])("what moves from %s to a file that cannot be read stays until that is gone", (file, text) => {
    const { stored, apply } = start({ "route.yaml": ADMIN, "policy.yaml": POLICY });
    const before = new Map(stored);
    apply({ [file]: undefined, "new.yaml": inUtf16(text) });
    apply({ "base.yaml": `${BASE}# edited` });
    expect(stored).toEqual(before);
    apply({ "new.yaml": undefined });
    expect(stored.size).toBe(before.size - 1);
  });

  test("a policy does not follow its route to a new name under which that is refused", () => {
    const { stored, apply } = start({ "route.yaml": ADMIN, "policy.yaml": POLICY });
    const before = new Map(stored);
    apply({
      "route.yaml": ADMIN.replace("name: admin", "name: office").replace("backendRefs", "backendRef"),
      "policy.yaml": POLICY.replace("name: admin", "name: office"),
    });
    expect(stored).toEqual(before);
  });
});

describe("with a policy that selects routes", () => {
  const labels = { audience: "staff" };
  const SELECTING = yaml(m.selectingPolicy("staff", labels, { ip }));
  const LABELLED = yaml(m.labelled(labels, m.route("admin", [m.rule("/admin", "web")])));
  const WITH_BOTH = yaml(m.selectingPolicy("staff", labels, { ip, targetRefs: [{ kind: "HTTPRoute", name: "open" }] }));

  test("a mistake in its settings closes the routes that it selects", () => {
    const { stored, stoppers } = start({ "policy.yaml": SELECTING.replace("ip:", "ipp:") });
    expect(stoppers).toEqual([]);
    expect(stored.get("TrafficPolicy default/staff")).toMatchObject({
      malformed: true,
      spec: { targetSelectors: [{ matchLabels: labels }] },
    });
  });

  test.each([
    ["targetSelectors", "targetSelector"],
    ["targetSelectors", "selectors"],
    ["targetRefs", "targetRef"],
    ["matchLabels", "matchLabel"],
    ["  ip:", "\tip:"],
  ])("%j as %j stops the start, and later holds back a new route that the policy does not name", (right, wrong) => {
    const files = { "policy.yaml": WITH_BOTH.replace(right, wrong) };
    expect(start(files).stoppers).toEqual(["policy.yaml"]);
    const { stored, apply } = start({});
    apply({ ...files, "route.yaml": LABELLED });
    expect(stored.has("HTTPRoute default/admin")).toBe(false);
    apply({ "policy.yaml": WITH_BOTH });
    expect(stored.has("HTTPRoute default/admin")).toBe(true);
  });

  test.each([
    ["backendRefs", "backendRef", labels],
    ["labels:", "lables:", undefined],
    ["audience: staff", "audience: [staff]", undefined],
  ])("a route with %j as %j keeps its matches, and has no backend", (right, wrong, kept) => {
    const { stored } = start({ "route.yaml": LABELLED.replace(right, wrong), "policy.yaml": SELECTING });
    const route = stored.get("HTTPRoute default/admin");
    expect(route?.spec).toHaveProperty("rules", [{ matches: [m.prefix("/admin")] }]);
    expect(route?.metadata.labels).toEqual(kept);
  });
});
