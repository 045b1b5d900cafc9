// Holds the chart's RBAC rules (deploy/chart/templates/_rules.tpl) to the list of kinds (internal/table/kinds.ts).
import { describe, expect, test } from "vitest";
import { hasBuiltInStatus, KIND_NAMES, KINDS, STATUS_KIND_NAMES } from "../../internal/table/kinds.ts";
import { render, type Rendered } from "./helm.ts";

/** What the controller may do to all objects in a namespace, or in the whole cluster, as "VERB GROUP/RESOURCE". */
function rightsIn(objects: Rendered[], namespace: string | undefined): string[] {
  const isHere = ({ metadata }: Rendered) => !metadata.namespace || metadata.namespace === namespace;
  const visible = objects.filter(isHere);
  const roles = visible
    .filter(({ subjects }) => subjects?.some(({ name }: Rendered) => name === "postern"))
    .map(({ roleRef }) =>
      visible.find(({ kind, metadata }) => kind === roleRef.kind && metadata.name === roleRef.name),
    );
  const rights: string[] = [];
  for (const { apiGroups = [], resources, verbs, resourceNames } of roles.flatMap(({ rules }) => rules)) {
    if (resourceNames) continue;
    for (const group of apiGroups)
      for (const resource of resources) for (const verb of verbs) rights.push(`${verb} ${group}/${resource}`);
  }
  return rights;
}

describe.each([
  { scope: "the whole cluster", flags: [], served: undefined },
  { scope: "listed namespaces", flags: ["--set-string=namespaces={shop}"], served: "shop" },
])("serving $scope", ({ flags, served }) => {
  const objects = render(...flags);

  test("the controller may list and watch every kind", () => {
    const missing = KIND_NAMES.flatMap((name) => {
      const { group, plural, namespaced } = KINDS[name];
      const granted = rightsIn(objects, namespaced ? served : undefined);
      return [`list ${group}/${plural}`, `watch ${group}/${plural}`].filter((right) => !granted.includes(right));
    });
    expect(missing).toEqual([]);
  });

  test("the controller may write the status of just the kinds whose status it writes", () => {
    const needed = STATUS_KIND_NAMES.map(
      (name) => `${hasBuiltInStatus(name) ? "patch" : "update"} ${KINDS[name].group}/${KINDS[name].plural}/status`,
    );
    const granted = rightsIn(objects, served).filter((right) => right.endsWith("/status"));
    expect(granted.sort()).toEqual(needed.sort());
  });
});

describe("Kubernetes' own roles", () => {
  function gainedBy(role: string, ...flags: string[]): string[] {
    return render(...flags)
      .filter(({ metadata }) => metadata.labels?.[`rbac.authorization.k8s.io/aggregate-to-${role}`] === "true")
      .flatMap(({ rules }) => rules)
      .flatMap(({ resources, verbs }) =>
        resources.flatMap((resource: string) => verbs.map((verb: string) => `${verb} ${resource}`)),
      );
  }
  const ROUTES = "--set=userRoles.routes=true";
  const creatable = (rights: string[]) => rights.flatMap((right) => /^create (.*)/.exec(right)?.[1] ?? []).sort();

  test("view only reads", () => {
    const rights = gainedBy("view", ROUTES);
    expect(rights).toEqual(expect.arrayContaining(["list trafficpolicies", "get httproutes", "watch listenersets"]));
    expect(rights.filter((right) => !/^(get|list|watch) /.test(right))).toEqual([]);
  });

  test.each(["edit", "admin"])("%s writes Postern's kinds, routes only if asked, and never status", (role) => {
    expect(creatable(gainedBy(role))).toEqual(["proxyconfigs", "trafficpolicies"]);
    expect(creatable(gainedBy(role, ROUTES, "--set=userRoles.enabled=false"))).toEqual([
      "grpcroutes",
      "httproutes",
      "listenersets",
      "tcproutes",
      "tlsroutes",
      "udproutes",
    ]);
    expect(gainedBy(role, ROUTES).filter((right) => right.includes("/"))).toEqual([]);
  });
});
