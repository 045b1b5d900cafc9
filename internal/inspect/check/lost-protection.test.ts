import { firstValueFrom } from "rxjs";
import { expect, test } from "vitest";
import {
  checkRepository,
  gateway,
  object,
  OPTIONS,
  route,
  service,
  writeRepository,
} from "../../../test/support/repository.ts";
import { diffChange } from "../../command/diff.ts";
import { watchFiles } from "../../provider/files/source.ts";
import { KINDS } from "../../table/kinds.ts";
import { reassurance } from "../diff/text.ts";

const group = "gateway.networking.k8s.io";
const WEB = { group, kind: "HTTPRoute", name: "web" };
const BASE = [gateway(), service("web")];
const FOREIGN_GATEWAY = gateway("main", {}, { gatewayClassName: "envoy" });

const annotated = (name: string, value = "x"): object =>
  route("web", "web", {}, { annotations: { [`nginx.ingress.kubernetes.io/${name}`]: value } });
const policy = (spec: object, key = "login"): object =>
  object("gateway.envoyproxy.io/v1alpha1", "SecurityPolicy", key, { spec });
const labelled = route("web", "web", {}, { labels: { tier: "private" } });

async function lost(...objects: object[]): Promise<string[]> {
  return (await checkRepository({ "a.yaml": objects })).findings.filter((finding) => finding.includes("is lost"));
}

test("a guarding annotation is a warning, with or without the Gateway in the files", async () => {
  const warning = [
    expect.stringMatching(/warning: HTTPRoute default.web: .*auth-url .*TrafficPolicy with forwardAuth/),
  ];
  expect(await lost(...BASE, annotated("auth-url"))).toEqual(warning);
  expect(await lost(service("web"), annotated("auth-url"))).toEqual(warning);
});

test.each([
  ["an annotation that does not guard", [...BASE, annotated("proxy-buffering")]],
  ["an annotation that is switched off", [...BASE, annotated("enable-modsecurity", "false")]],
  ["another controller's route", [FOREIGN_GATEWAY, annotated("auth-url"), policy({ targetRefs: [WEB] })]],
  ["a target of another kind", [...BASE, labelled, policy({ targetRef: { kind: "Deployment", name: "web" } })]],
  [
    "a Gateway of another API",
    [...BASE, policy({ targetRef: { group: "networking.istio.io", kind: "Gateway", name: "main" } })],
  ],
])("nothing is lost with %s", async (_, objects) => {
  expect(await lost(...objects)).toEqual([]);
});

test.each([
  [{ targetRef: WEB }, "gives to HTTPRoute default/web"],
  [{ targetRefs: [{ group, kind: "Gateway", name: "main" }] }, "gives to Gateway default/main"],
  [{ targetSelectors: [{ kind: "HTTPRoute", matchLabels: { tier: "private" } }] }, "gives to HTTPRoute default/web"],
  [{ targetSelectors: [{ kind: "HTTPRoute", matchExpressions: "wrong" }] }, "gives to HTTPRoute default/web"],
  [
    { targetSelectors: [{ kind: "Gateway", matchLabels: { a: "b" } }] },
    "not in the files: each Gateway that it selects",
  ],
  [{ targetRefs: [{ ...WEB, name: "charted" }] }, "not in the files: HTTPRoute default/charted"],
])("a policy with %j is a warning", async (spec, words) => {
  expect(await lost(...BASE, labelled, policy(spec))).toEqual([expect.stringContaining(words)]);
});

function diffOf(before: object[], after: object[]): ReturnType<typeof diffChange> {
  const side = (objects: object[]): { paths: string[] } => ({ paths: [writeRepository({ "a.yaml": objects })] });
  return diffChange(side(before), side(after), OPTIONS);
}

test("diff calls a policy lost when its route moves to Postern", async () => {
  const rest = [service("web"), route("web", "web"), policy({ targetRefs: [WEB] })];
  const { diff } = await diffOf([FOREIGN_GATEWAY, ...rest], [gateway(), ...rest]);
  expect(diff.access).toMatchObject([
    {
      change: "lost",
      check: "SecurityPolicy default/login",
      rules: ["HTTPRoute default/web"],
      example: { url: "http://web.test/" },
    },
  ]);
  expect(reassurance(diff)).not.toContain("No access rule is lost");
});

test("diff calls a new annotation lost, and mentions one that was there before", async () => {
  const guarded = [...BASE, annotated("whitelist-source-range")];
  expect((await diffOf(BASE, guarded)).diff.access).toMatchObject([
    { change: "lost", check: "whitelist-source-range of HTTPRoute default/web" },
  ]);
  expect(await diffOf(guarded, guarded)).toMatchObject({
    diff: { access: [] },
    caveats: [expect.stringContaining("is lost")],
  });
});

test("`postern run` says that it ignores the policy", async () => {
  const paths = [writeRepository({ "a.yaml": policy({ targetRefs: [WEB] }) })];
  const { hints } = await firstValueFrom(watchFiles({ paths, classes: [] }, { put() {}, remove() {} }));
  expect(hints).toEqual([expect.stringMatching(/^SecurityPolicy default.login is ignored/)]);
});

test("the table keeps nothing more of a route with other annotations", () => {
  const metadata = { name: "web", annotations: { "example.com/owner": "shop" } };
  expect(Object.keys(KINDS.HTTPRoute.trim({ metadata, spec: {} }))).toEqual(["metadata", "spec"]);
});
