import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isMatch } from "es-toolkit/compat";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { ROOT } from "../support/postern.ts";
import { BARE_CLUSTER, CLUSTER, parseObjects, PRODUCTION, render, type Rendered } from "./helm.ts";

const read = (path: string) => readFileSync(join(ROOT, path), "utf8");
const ofKind = (objects: Rendered[], kind: string) => objects.filter((each) => each.kind === kind);
const kinds = (objects: Rendered[]) => objects.map(({ kind }) => kind).sort();
const isPolicyService = ({ metadata }: Rendered) =>
  metadata.labels?.["app.kubernetes.io/component"] === "policy-service";
const controller = (objects: Rendered[]) => ofKind(objects, "Deployment")[0].spec.template.spec.containers[0];

test("install.yaml is what the chart renders (make manifests)", () => {
  expect(read("deploy/install.yaml")).toBe(execFileSync(join(ROOT, "deploy/render"), { encoding: "utf8" }));
});

test("the chart and its image have the package's version", () => {
  const { version } = JSON.parse(read("package.json"));
  expect(parse(read("deploy/chart/Chart.yaml")).version).toBe(version);
  expect(controller(render()).image).toBe(`localhost/postern:${version}`);
});

test("the documented delete of install.yaml spares the class, what it needs, and the policy service", () => {
  const [, key, value] = /delete -f deploy\/install\.yaml -l (\S+)=(\S+)/.exec(read("docs/install.md"))!;
  const spared = parseObjects(read("deploy/install.yaml")).filter(({ metadata }) => metadata.labels?.[key!] !== value);
  const others = spared.filter((each) => !isPolicyService(each));
  expect([...new Set(kinds(others))]).toEqual(["CustomResourceDefinition", "GatewayClass", "Namespace"]);
  expect(kinds(spared.filter(isPolicyService))).toEqual(
    ["Deployment", "PodDisruptionBudget", "Service"].flatMap((kind) => [kind, kind]),
  );
});

test("deleting all of install.yaml stops the Gateways being served before it deletes their policies", () => {
  expect(parseObjects(read("deploy/install.yaml"))[0].kind).toBe("GatewayClass");
});

test("in production, neither Helm nor Argo CD deletes the class or the ProxyConfig that it names", () => {
  const objects = render(...PRODUCTION).filter((each) => !isPolicyService(each));
  const kept = objects.filter(({ metadata }) => metadata.annotations?.["helm.sh/resource-policy"] === "keep");
  expect(kinds(kept)).toEqual(["GatewayClass", "ProxyConfig"]);
  for (const { metadata } of kept) {
    expect(metadata.annotations["argocd.argoproj.io/sync-options"]).toBe("Prune=false,Delete=false");
  }
  const { kind, metadata } = ofKind(kept, "ProxyConfig")[0];
  const reference = { group: "postern.dev", kind, namespace: "edge", name: metadata.name };
  expect(metadata.namespace).toBe("edge");
  expect(ofKind(kept, "GatewayClass")[0].spec.parametersRef).toEqual(reference);
  expect(controller(objects).args).toContain("--protect-classes");
});

test("the only Job is an uninstall hook, for protected classes in a real cluster", () => {
  const hooks = (...flags: string[]) =>
    ofKind(render(...flags), "Job").map(({ metadata }) => metadata.annotations["helm.sh/hook"]);
  expect(hooks(...CLUSTER)).toEqual([]);
  expect(hooks("--set=protectClasses=true")).toEqual([]);
  expect(hooks(...CLUSTER, "--set=protectClasses=true")).toEqual(["pre-delete"]);
});

test("with listed namespaces, rights over Secrets and workloads exist only in those", () => {
  const objects = render("--set-string=namespaces={shop,123}").filter(
    ({ metadata }) => metadata.name !== "postern-tenants",
  );
  const bound = ofKind(objects, "ClusterRoleBinding").map(({ roleRef }) => roleRef.name);
  const clusterWide = ofKind(objects, "ClusterRole")
    .filter(({ metadata }) => bound.includes(metadata.name))
    .flatMap(({ rules }) => rules.flatMap((r: Rendered) => r.resources ?? []));
  expect(clusterWide.sort().join(" ")).toBe(
    "clustertrustbundles customresourcedefinitions gatewayclasses gatewayclasses/status ingressclasses namespaces tokenreviews",
  );
  for (const kind of ["Role", "RoleBinding"]) {
    const names = ofKind(objects, kind).map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
    expect(names.sort()).toEqual(["123/postern-gateways", "edge/postern", "shop/postern-gateways"]);
  }
  for (const { subjects } of ofKind(objects, "RoleBinding")) {
    expect(subjects).toEqual([{ kind: "ServiceAccount", name: "postern", namespace: "edge" }]);
  }
  expect(controller(objects).args).toContain("--watch-namespaces=shop,123");
});

test("values reach the controller's flags and its pods", () => {
  const objects = render(
    "--set=acceptClasses=all,logLevel=debug,healthAddress=0.0.0.0,proxyImage=localhost/envoy:1",
    "--set=image.repository=localhost/mine,image.tag=next,nodeSelector.pool=edge,imagePullSecrets[0].name=pull",
  );
  expect(controller(objects)).toMatchObject({
    image: "localhost/mine:next",
    args: [
      "serve",
      "--namespace=edge",
      `--xds-service=${ofKind(objects, "Service").find(({ spec }) => spec.ports[0].name === "xds").metadata.name}`,
      "--health-address=0.0.0.0",
      "--accept-classes=all",
      "--log-level=debug",
      "--proxy-image=localhost/envoy:1",
      "--limit-timeout-ms=250",
      "--tenant-port=19002",
    ],
  });
  expect(ofKind(objects, "Deployment")[0].spec.template.spec).toMatchObject({
    nodeSelector: { pool: "edge" },
    imagePullSecrets: [{ name: "pull" }],
  });
});

test.each([
  ["postern-policy", "policyService"],
  ["postern-limits", "sharedLimits"],
])("%s has the controller's image and hardening, no API token, and pods that only it selects", (name, values) => {
  const objects = render(`--set=image.tag=next,nodeSelector.pool=edge,${values}.resources.limits.memory=1Gi`);
  const ofServer = objects.filter(({ metadata }) => metadata.name === name);
  const [[own], [policy]] = [ofKind(objects, "Deployment"), ofKind(ofServer, "Deployment")];
  const { image, securityContext } = controller(objects);
  expect(policy.spec.template.spec).toMatchObject({
    automountServiceAccountToken: false,
    nodeSelector: { pool: "edge" },
    securityContext: own.spec.template.spec.securityContext,
    containers: [{ image, securityContext, resources: { limits: { memory: "1Gi" } } }],
  });
  const { labels } = policy.spec.template.metadata;
  const selecting = objects.filter(
    ({ spec }) => spec?.selector && isMatch(labels, spec.selector.matchLabels ?? spec.selector),
  );
  expect(selecting).toEqual(ofServer);
});

test("neither an upgrade nor an uninstall takes the policy service from running proxies", () => {
  const objects = render().filter(isPolicyService);
  for (const { spec } of ofKind(objects, "Deployment")) expect(spec).not.toHaveProperty("replicas");
  expect(objects.map(({ metadata }) => metadata.annotations["helm.sh/resource-policy"])).toEqual(Array(6).fill("keep"));
});

test("PodMonitors are optional, and follow the served namespaces", () => {
  const monitors = (...flags: string[]) => ofKind(render(...flags), "PodMonitor");
  expect(monitors()).toEqual([]);
  expect(monitors("--set=podMonitors.enabled=true")[1].spec.namespaceSelector).toEqual({ any: true });
  const [own, proxies] = monitors("--set=podMonitors.enabled=true,podMonitors.labels.release=p,namespaces={shop}");
  expect(proxies.spec.namespaceSelector).toEqual({ matchNames: ["shop"] });
  expect([own, proxies].map(({ metadata }) => metadata.labels.release)).toEqual(["p", "p"]);
  expect(controller(render()).ports).toContainEqual({
    name: own.spec.podMetricsEndpoints[0].port,
    containerPort: 19001,
  });
});

test("the alerts and the dashboard are optional, and are the plain files", () => {
  expect(kinds(render()).filter((kind) => ["PrometheusRule", "ConfigMap"].includes(kind))).toEqual([]);
  const objects = render("--set=alerts.enabled=true,alerts.labels.release=p,dashboard.enabled=true");
  const [[rule], [dashboard]] = [ofKind(objects, "PrometheusRule"), ofKind(objects, "ConfigMap")];
  expect(rule.spec).toEqual(parse(read("deploy/chart/monitoring/alerts.yaml")));
  expect(rule.metadata.labels.release).toBe("p");
  expect(dashboard.data).toEqual({ "postern.json": read("deploy/chart/monitoring/dashboard.json") });
  expect(dashboard.metadata.labels.grafana_dashboard).toBe("1");
});

test("self-service opens one port to the listed groups, and leaves nothing behind when it is off", () => {
  const objects = render("--set=selfService.groups={teams}").filter(
    ({ metadata }) => metadata.name === "postern-tenants",
  );
  expect(objects).toMatchObject([
    { kind: "Role", rules: [{ resources: ["services/proxy"], resourceNames: ["https:postern:tenants"] }] },
    { kind: "RoleBinding", subjects: [{ kind: "Group", name: "teams" }] },
  ]);
  expect(JSON.stringify(render("--set=selfService.enabled=false"))).not.toMatch(/tenant|viewtoken/);
});

test("the class can be left out", () => {
  expect(ofKind(render("--set=gatewayClass.create=false"), "GatewayClass")).toEqual([]);
});

test.each([
  [BARE_CLUSTER, /lacks the Gateway API's CRDs.*kubectl apply/],
  [[...CLUSTER, "--set=podMonitors.enabled=true"], /Prometheus Operator/],
  [[...CLUSTER, "--set=alerts.enabled=true"], /PrometheusRule CRD/],
  [["--set=gatewayClass.create=false,proxyConfig.replicas=2"], /needs gatewayClass.create/],
  [["--set=protectClass=true"], /'protectClass' not allowed/],
  [["--set=namespaces=shop"], /namespaces.*want array/],
  [["--set=replicas=0"], /replicas.*minimum/],
])("refuses %j", (flags, message) => {
  expect(() => render(...flags)).toThrow(message);
});

test("only the pods for shared limits get the store and its Secret, and its URL can hold no password", () => {
  const objects = render("--set=sharedLimits.store.url=valkeys://store:6380/1,sharedLimits.store.secretName=login");
  const [deployment, ...others] = objects.filter((each) => /limit-store|"login"/.test(JSON.stringify(each)));
  expect([deployment.metadata.name, others]).toEqual(["postern-limits", []]);
  expect(deployment.spec.template.spec).toMatchObject({
    containers: [
      {
        args: [
          "policy-service",
          "--keys=/keys",
          "--serve=limits",
          "--limit-store=valkeys://store:6380/1",
          "--limit-store-secret=/store",
        ],
        volumeMounts: [{}, { name: "store", mountPath: "/store" }],
      },
    ],
    volumes: [{}, { name: "store", secret: { secretName: "login" } }],
  });
  expect(() => render("--set=sharedLimits.store.url=redis://:password@store")).toThrow("sharedLimits/store/url");
  expect(() => render("--set=sharedLimits.store.secretName=login")).toThrow("does nothing without");
});
