import { beforeEach, describe, expect, test, vi } from "vitest";
import { parse as parseYaml } from "yaml";
import type { KubeObject } from "../../kube/object.ts";
import { keyOf } from "../../object/ref.ts";
import { CONTROLLER_NAME } from "../../table/resources.ts";
import { admit } from "./admission/admit.ts";
import { formatFileProblem } from "./file-problem.ts";
import { Inventory } from "./inventory.ts";
import { parse } from "./yaml.ts";

vi.mock("./admission/admit.ts", { spy: true });
vi.mock("./yaml.ts", { spy: true });

const manifest = (kind: string, name: string, spec: string) =>
  `---\napiVersion: gateway.networking.k8s.io/v1\nkind: ${kind}\nmetadata:\n  name: ${name}\nspec:\n  ${spec}\n`;
const route = (name: string, host = "one") => manifest("HTTPRoute", name, `hostnames: [${host}]`);
const gatewayClass = (name: string, controller: string) =>
  manifest("GatewayClass", name, `{controllerName: ${controller}, parametersRef: {group: a, kind: A, name: a}}`);
const gateway = (name: string, className: string) =>
  manifest("Gateway", name, `{gatewayClassName: ${className}, listeners: [{name: a, port: 80, protocol: HTTP}]}`);
const list = (...items: string[]) =>
  JSON.stringify({ apiVersion: "v1", kind: "List", items: items.map((item) => parseYaml(item)) }, null, 1);

let stored: Map<string, KubeObject>;
let calls: string[];
let inventory: Inventory;

function start(classes: string[] = []) {
  stored = new Map();
  inventory = new Inventory(classes, {
    put(kind, object) {
      stored.set(`${kind} ${keyOf(object.metadata)}`, object);
      calls.push(`put ${kind} ${keyOf(object.metadata)}`);
    },
    remove(kind, key) {
      stored.delete(`${kind} ${key}`);
      calls.push(`remove ${kind} ${key}`);
    },
  });
}

function apply(files: Record<string, string | undefined>) {
  calls = [];
  vi.clearAllMocks();
  const changes = Object.entries(files).map(([file, text]) => [file, text === undefined ? text : { text }] as const);
  const report = inventory.apply(new Map(changes));
  return { ...report, problems: report.problems.map(formatFileProblem) };
}

const names = (kind: string) => [...stored].filter(([id]) => id.startsWith(`${kind} `)).map(([, o]) => o.metadata.name);
const stateOf = (name: string) => stored.get(`HTTPRoute default/${name}`)!;

beforeEach(() => start());

describe("documents", () => {
  test("may be empty, lists, typed lists or arrays", () => {
    const { problems, locate } = apply({
      "a.yaml": `%YAML 1.1\n---\n# nothing\n---\n${route("a")}...\n`,
      "b.json": list(route("b"), route("c")).replace("List", "list"),
      "c.yaml":
        "apiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRouteList\nitems:\n- {metadata: {name: d}, spec: {}}",
      "d.json": JSON.stringify([parseYaml(route("e"))]),
      "e.yaml": "just words\n---\n- 1\n---\n{apiVersion: v1, kind: List, items: []}",
    });
    expect([problems, names("HTTPRoute")]).toEqual([[], ["a", "b", "c", "d", "e"]]);
    expect(
      ["a", "d", "z"]
        .map((name) => locate("HTTPRoute", `default/${name}`))
        .map((place) => place && `${place.file}:${place.line}`),
    ).toEqual(["a.yaml:6", "c.yaml:4", undefined]);
  });

  test("may be what kubectl get printed", () => {
    const metadata = `a
  creationTimestamp: 2024-01-31T12:00:00Z
  deletionTimestamp: "2024-02-01T12:00:00Z"
  generation: 7
  resourceVersion: "12"
  managedFields: [{manager: kubectl, fieldsV1: {"f:spec": {.: {}}}}]`;
    expect(apply({ "a.yaml": `${route(metadata)}status: {parents: []}` }).problems).toEqual([]);
    expect(stateOf("a")).not.toHaveProperty("status");
    expect(stateOf("a").metadata).toEqual({
      name: "a",
      namespace: "default",
      generation: 1,
      creationTimestamp: "2024-01-31T12:00:00Z",
    });
  });
});

describe("a mistake", () => {
  test("has a file, line, object and field, and follows its document down the file", () => {
    const bad = manifest("HTTPRoute", "b", "rules:\n  - backendRefs:\n    - name: a\n      port: 0");
    const message = "HTTPRoute default/b: spec.rules[0].backendRefs[0].port: must be at least 1";
    expect(apply({ "a.yaml": bad }).problems).toEqual([`a.yaml:10: ${message}`]);
    expect(apply({ "a.yaml": route("a") + bad + route("c") }).problems).toEqual([`a.yaml:17: ${message}`]);
    expect(names("HTTPRoute")).toEqual(["a", "c"]);
  });

  test("in a list has the line of its field", () => {
    const text = list(route("a"), route("b", "BAD"));
    const line = text.split("\n").findIndex((each) => each.includes("BAD")) + 1;
    expect(apply({ "a.json": text }).problems).toEqual([expect.stringMatching(`^a.json:${line}: HTTPRoute default/b`)]);
  });

  test("is one of at most eleven for its object", () => {
    const { problems } = apply({ "a.yaml": route("a", "A,".repeat(15)) });
    expect(problems).toHaveLength(11);
    expect(problems.join()).toContain("has 5 more faults");
  });

  test("keeps the last good version of its object, and lets the others change", () => {
    apply({ "a.yaml": route("a") + route("b") + route("c") });
    apply({ "a.yaml": route("a", "BAD") + route("b", "two") });
    expect(calls).toEqual(["remove HTTPRoute default/c", "put HTTPRoute default/b"]);
    expect(stateOf("a").spec).toMatchObject({ hostnames: ["one"] });
  });

  test.each([
    ["", "a.yaml: is empty"],
    ["apiVer", "a.yaml: holds no manifest"],
    [route("a") + route("b").slice(0, -3), "a.yaml:14: not valid YAML"],
    [route("a") + route("b").slice(0, 55), "a.yaml:10: kind: unknown kind"],
    [route("a") + route("b").split("  name")[0], "metadata.name: is required"],
  ])("in a half-written file loses nothing: %j", (text, mistake) => {
    apply({ "a.yaml": route("a") + route("b") });
    expect(apply({ "a.yaml": text }).problems).toContainEqual(expect.stringContaining(mistake));
    expect(calls).toEqual([]);
    expect(apply({ "a.yaml": route("a") }).problems).toEqual([]);
    expect(calls).toEqual(["remove HTTPRoute default/b"]);
  });

  test("in reading a file loses nothing", () => {
    apply({ "a.yaml": route("a") });
    const { problems } = inventory.apply(new Map([["a.yaml", { error: "cannot be read" }]]));
    expect(problems.map(formatFileProblem)).toEqual(["a.yaml: cannot be read (its last good content stays in use)"]);
    expect(names("HTTPRoute")).toEqual(["a"]);
  });

  test("names both places of an object given twice, of which the first by path wins", () => {
    apply({ "b.yaml": route("a", "two") });
    expect(apply({ "a.yaml": route("a") }).problems).toEqual([
      expect.stringContaining("b.yaml:2: HTTPRoute default/a: is already defined at a.yaml:2"),
    ]);
    expect(stateOf("a").spec).toMatchObject({ hostnames: ["one"] });
    apply({ "a.yaml": undefined });
    expect(stateOf("a").spec).toMatchObject({ hostnames: ["two"] });
  });
});

describe("an edit", () => {
  test.each([undefined, "# nothing\n", list()])("to %j removes the objects", (text) => {
    apply({ "a.yaml": route("a") });
    expect(apply({ "a.yaml": text }).problems).toEqual([]);
    expect(calls).toEqual(["remove HTTPRoute default/a", "remove Namespace default"]);
  });

  test.each([(...items: string[]) => items.join(""), list])("parses and admits one document: form %#", (join) => {
    apply({ "a.yaml": join(route("a"), route("b"), route("c")), "b.yaml": route("d") });
    apply({ "a.yaml": join(route("a"), route("b", "two"), route("c")) });
    expect(parse).toHaveBeenCalledTimes(1);
    expect(admit).toHaveBeenCalledTimes(1);
    expect(calls).toEqual(["put HTTPRoute default/b"]);
  });

  test("raises the generation only if the spec changes", () => {
    apply({ "a.yaml": route("a") });
    apply({ "a.yaml": `${route("a")}  rules: [{}] # as by default\n` });
    expect(calls).toEqual([]);
    apply({ "a.yaml": route("a\n  labels: {a: b}") });
    expect(stateOf("a").metadata).toMatchObject({ labels: { a: "b" }, generation: 1 });
    apply({ "a.yaml": route("a", "two") });
    expect(stateOf("a").metadata.generation).toBe(2);
  });

  test("makes a newcomer younger than all before it, and a move ages nothing", () => {
    apply({ "a.yaml": route("a") });
    apply({ "b.yaml": route("b") });
    const born = stateOf("b").metadata.creationTimestamp!;
    apply({ "a.yaml": undefined, "b.yaml": undefined, "c.yaml": route("a", "two") + route("b", "two") + route("c") });
    expect(stateOf("a").metadata.creationTimestamp).toBeUndefined();
    expect(stateOf("b").metadata.creationTimestamp).toBe(born);
    expect(Date.parse(stateOf("c").metadata.creationTimestamp!)).toBeGreaterThan(Date.parse(born));
  });
});

describe("what files leave out", () => {
  test("a namespace exists while something lives in it, with its name as a label", () => {
    const label = { "kubernetes.io/metadata.name": "shop" };
    apply({
      "a.yaml": route("a\n  namespace: shop"),
      "b.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {a: b}}}",
    });
    expect(stored.get("Namespace shop")?.metadata.labels).toEqual({ a: "b", ...label });
    apply({ "b.yaml": undefined });
    expect(stored.get("Namespace shop")?.metadata.labels).toEqual(label);
  });

  test("the class postern is implied until the files have one of ours", () => {
    expect(apply({ "a.yaml": gateway("a", "postern") }).hints).toEqual([]);
    expect(stored.get("GatewayClass postern")?.spec).toEqual({ controllerName: CONTROLLER_NAME });
    apply({ "b.yaml": gatewayClass("mine", CONTROLLER_NAME) });
    expect(names("GatewayClass")).toEqual(["mine"]);
  });

  test("a class postern of another controller is left alone", () => {
    apply({ "a.yaml": gatewayClass("postern", "example.com/other") });
    expect(stored.get("GatewayClass postern")?.spec).toMatchObject({ controllerName: "example.com/other" });
  });

  test("Gateways of another class get a hint, whose remedy serves them", () => {
    const files = {
      "a.yaml": gatewayClass("other", "example.com/other") + gateway("a", "other") + gateway("b", "other"),
    };
    expect(apply(files).hints).toEqual([expect.stringMatching(/^Gateway default\/a, default\/b .* --class other /)]);
    start(["other"]);
    expect(apply(files).hints).toEqual([]);
    expect(names("GatewayClass")).toEqual(["other", "postern"]);
    expect(stored.get("GatewayClass other")?.spec).toEqual({ controllerName: CONTROLLER_NAME });
  });

  test("--class keeps a class that is already ours", () => {
    start(["mine"]);
    apply({ "a.yaml": gatewayClass("mine", CONTROLLER_NAME) });
    expect(stored.get("GatewayClass mine")?.spec).toHaveProperty("parametersRef");
  });

  test("a kind that is not served is checked, and gets a hint", () => {
    const mesh = (name: string, spec: string) =>
      `---\napiVersion: gateway.networking.x-k8s.io/v1alpha1\nkind: XMesh\nmetadata: { name: ${name} }\nspec: ${spec}\n`;
    const report = apply({ "a.yaml": mesh("a", "{ controllerName: example.com/mesh }") + mesh("b", "{}") });
    expect(report.hints).toEqual(["XMesh a is ignored: Postern does not serve the kind XMesh"]);
    expect([report.problems.length, names("XMesh")]).toEqual([1, []]);
  });
});

describe("a file that would cost too much", () => {
  const aliased = (name: string) => `---\n${name}: &a ${"x".repeat(1000)}\nb: [${"*a, ".repeat(999)}]\n`;

  test.each([
    ["values", `[${"1,".repeat(1_000_000)}]`, "2,000,000 values", false],
    ["documents", "---\n".repeat(2_000_000), "50,000 documents", false],
    ["list items", `kind: List\nitems: [${"1,".repeat(50_001)}]`, "50,000 documents or list items", true],
    ["aliases", aliased("a").repeat(9), "add more than 8 MiB", true],
  ])("for its %s is refused once, and loses no object", (_, text, limit, isParsed) => {
    apply({ "a.yaml": route("a") });
    expect(apply({ "a.yaml": text }).problems).toEqual([expect.stringMatching(`${limit}.*split it.*stays in use`)]);
    expect(vi.mocked(parse).mock.calls.length > 0).toBe(isParsed);
    expect(names("HTTPRoute")).toEqual(["a"]);
  });

  test("is refused though it grew a little at a time, as it would be after a restart", () => {
    const first = [..."cdefghij"].map(aliased).join("");
    expect(apply({ "a.yaml": first }).problems.join()).not.toContain("8 MiB");
    expect(apply({ "a.yaml": first + aliased("k") }).problems).toEqual([expect.stringContaining("8 MiB")]);
  });
});
