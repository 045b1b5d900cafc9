// OpenShift cannot run here, so two admission policies stand in for its SecurityContextConstraints restricted-v2.
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import {
  apply,
  createSpace,
  get,
  installPostern,
  isReady,
  kubectl,
  NODE_IP,
  run,
  type Space,
} from "../support/cluster.ts";
import * as m from "../support/manifests.ts";
import { PATIENCE } from "../support/postern.ts";
import { reach, startBackend } from "../support/traffic.ts";

const UID_RANGE = "openshift.io/sa.scc.uid-range";
const UID = 1_000_680_000;
const NAME = "restricted-v2";

const ofNewPods = {
  matchConstraints: {
    resourceRules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }],
    namespaceSelector: { matchLabels: { scc: NAME } },
  },
};

function policy(version: string, kind: string, spec: object, binding: object = {}): object[] {
  const common = { apiVersion: `admissionregistration.k8s.io/${version}`, metadata: { name: NAME } };
  return [
    { ...common, kind, spec: { ...ofNewPods, ...spec } },
    { ...common, kind: `${kind}Binding`, spec: { policyName: NAME, ...binding } },
  ];
}

/** A pod that names no user gets the first of its namespace's range, which is also its fsGroup. Its group is 0. */
const assigning = policy("v1beta1", "MutatingAdmissionPolicy", {
  reinvocationPolicy: "Never",
  mutations: Object.entries({ runAsUser: UID, fsGroup: UID, runAsGroup: 0 }).map(([field, value]) => ({
    patchType: "JSONPatch",
    jsonPatch: {
      expression: `has(object.spec.securityContext.${field}) ? [] : [JSONPatch{op: "add", path: "/spec/securityContext/${field}", value: ${value}}]`,
    },
  })),
});

/** What restricted-v2 demands beyond the restricted Pod Security level, which these namespaces enforce too. */
const refusing = policy(
  "v1",
  "ValidatingAdmissionPolicy",
  {
    validations: [
      `object.spec.securityContext.runAsUser == ${UID} && object.spec.securityContext.fsGroup == ${UID}`,
      "!has(object.spec.securityContext.seLinuxOptions)",
      "object.spec.securityContext.seccompProfile.type == 'RuntimeDefault'",
      "object.spec.containers.all(c, !has(c.securityContext.runAsUser) && !has(c.securityContext.seLinuxOptions))",
    ].map((expression) => ({ expression })),
  },
  { validationActions: ["Deny"] },
);

const backend = await startBackend("a", NODE_IP);
let space: Space;

/** The user of each ready pod. */
async function users(namespace: string): Promise<number[]> {
  const { items } = await get(`pods -n ${namespace}`);
  return items
    .filter(isReady)
    .map(({ spec }: { spec: { securityContext: { runAsUser: number } } }) => spec.securityContext.runAsUser);
}

beforeAll(async () => {
  space = await createSpace("openshift", { [UID_RANGE]: `${UID}/10000` });
  await apply(...assigning, ...refusing);
  await kubectl(`label namespace ${space.name} postern-system scc=${NAME}`);

  // Policies take hold a moment after they are stored.
  const { spec } = (await get("deployment postern -n postern-system")).spec.template;
  const tryAs = (runAsUser?: number) => {
    const pod = m.manifest("v1", "Pod", "postern-system/probe", {
      spec: { ...spec, securityContext: { ...spec.securityContext, runAsUser } },
    });
    return run("kubectl", ["create", "--dry-run=server", "--filename=-"], JSON.stringify(pod)).catch(String);
  };
  await vi.waitFor(async () => expect(await tryAs(65532)).toContain(`ValidatingAdmissionPolicy '${NAME}'`), PATIENCE);
  await vi.waitFor(async () => expect(await tryAs()).toContain("pod/probe created"), PATIENCE);
});
afterAll(async () => {
  backend.stop();
  await kubectl("label namespace postern-system scc-");
  await run(
    "kubectl",
    ["delete", "--filename=-"],
    JSON.stringify({ apiVersion: "v1", kind: "List", items: [...assigning, ...refusing] }),
  );
  await installPostern();
  await space.stop();
});

test("the controller, the proxies and the uninstall hook are admitted, and work as the user that they are given", async () => {
  await installPostern("--set=protectClasses=true");
  await expect.poll(() => users("postern-system")).toEqual([UID, UID]);

  await space.apply(
    m.gateway("main", [m.http(80)]),
    ...m.backedService("app", backend),
    m.route("web", [m.rule("/", "app")]),
  );
  const host = await space.address();
  await expect.poll(() => users(space.name)).toEqual([UID, UID]);
  await expect.poll(() => reach(80, "/", { host, signal: AbortSignal.timeout(1000) })).toBe("a");

  const finalizers = async () => (await get("gatewayclass postern")).metadata.finalizers;
  await expect.poll(finalizers).toHaveLength(1);
  await run("helm", ["uninstall", "postern", "--namespace=postern-system"]);
  expect(await finalizers()).toBeUndefined();
});
