// What one namespace's expensive objects cost everyone else, with the built command, a real API server and a real Envoy.
// Pick rows with -t.
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { customResourceDefinition, DEFINITIONS } from "../../api/v1alpha1/definitions.ts";
import type { KubeClient } from "../../internal/kube/client.ts";
import { type ApiResource, PODS } from "../../internal/kube/object.ts";
import { type KindName, KINDS } from "../../internal/table/kinds.ts";
import { startApiServer } from "../support/api-server.ts";
import { faultsIn } from "../support/expensive/faults.ts";
import { PRODUCT_SHAPES } from "../support/expensive/products.ts";
import { ROUTE_SHAPES } from "../support/expensive/routes.ts";
import { BYSTANDER, bystanderRoute, PORTS, type Shape, sharedGateway, times } from "../support/expensive/shape.ts";
import * as m from "../support/manifests.ts";
import { forThisTest, startPostern } from "../support/postern.ts";
import { host, send, startBackend } from "../support/traffic.ts";
import { COMMAND, IMAGE_ENV } from "./image.ts";
import { memoryMiB, report, settle, until } from "./measure.ts";

const AIMS = { editMs: 1000, controllerMiB: 1024, envoyMiB: 256 };
const WRITERS = 4;
const TENANT_EDITS = 10;
/** Between the tenant's own edits, and between the bystander's. */
const PAUSE_MS = 250;

const resourceOf = ({ kind }: m.Manifest): ApiResource => (kind === "Pod" ? PODS : KINDS[kind as KindName]);

/** Creating costs the API server much less than applying does. */
async function applyAll(client: KubeClient, objects: readonly m.Manifest[], areNew = false): Promise<void> {
  const queue = objects.values();
  async function write(): Promise<void> {
    for (const object of queue) {
      const stored = await (areNew
        ? client.create(resourceOf(object), object)
        : client.apply(resourceOf(object), object, "bench"));
      if (object["status"]) await client.replaceStatus(resourceOf(object), { ...stored, status: object["status"] });
    }
  }
  await Promise.all(times(WRITERS, write));
}

/** From the API call until the edit is both live and in the route's status. */
async function timeEdit(client: KubeClient, edit: number): Promise<number> {
  const route = bystanderRoute(edit);
  const start = performance.now();
  const { generation } = (await client.apply(KINDS.HTTPRoute, route, "bench")).metadata;
  const isLive = async () => (await send(PORTS.http, "/", host(BYSTANDER))).headers["x-edit"] === String(edit);
  const hasStatus = async () =>
    new RegExp(`"observedGeneration":${generation}\\b`).test(
      JSON.stringify((await client.get(KINDS.HTTPRoute, route))?.status),
    );
  await Promise.all([until("the edit to be live", isLive, 10), until("the edit's status", hasStatus, 20)]);
  return Math.round(performance.now() - start);
}

/** As in "1 HTTPRoute: TooManyRules". */
async function faultsOf(client: KubeClient, namespace: string, objects: readonly m.Manifest[]): Promise<string[]> {
  const counts = new Map<string, number>();
  const kinds = objects.filter(({ apiVersion }) => /gateway|postern/.test(apiVersion));
  for (const example of new Map(kinds.map((each) => [each.kind, each])).values()) {
    for (const { status } of await client.listAll({ ...resourceOf(example), namespace }, example.apiVersion)) {
      const isSilent = !status && /Route$|^ListenerSet$/.test(example.kind);
      const reason = isSilent ? "no status" : faultsIn(status)[0]?.reason;
      const key = `${example.kind}: ${reason}`;
      if (reason) counts.set(key, (counts.get(key) ?? 0) + 1);
    }
  }
  return [...counts].map(([what, count]) => `${count} ${what}`);
}

async function measure({ before, objects, edit }: Shape) {
  const api = await forThisTest(startApiServer({ crds: "experimental" }));
  const client = api.client();
  onTestFinished(() => client.close());
  await api.apply([...DEFINITIONS.map(customResourceDefinition), m.namespace("tenant"), m.namespace("bystander")]);
  await api.apply(m.manifest("v1", "ServiceAccount", "tenant/default", {}));
  await api.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
  await applyAll(client, sharedGateway(await forThisTest(startBackend("web"))));
  await applyAll(client, before?.() ?? [], true);

  const env = { ...IMAGE_ENV, KUBECONFIG: api.kubeconfig };
  const postern = await forThisTest(startPostern(["serve", "--proxies=process"], { ...COMMAND, env }));
  let edits = 0;
  await timeEdit(client, ++edits);
  const [controller, envoy] = [postern.pid!, postern.envoyPids()[0]!];
  await settle(controller, envoy);
  const envoyBefore = memoryMiB(envoy, "VmRSS");

  /** The slowest of the bystander's edits, of which the last begins after `activity` has ended. */
  async function slowestEditDuring(activity: Promise<unknown>): Promise<number> {
    let [slowest, hasEnded] = [0, false];
    const ended = activity.finally(() => (hasEnded = true));
    for (let isLast = false; !isLast;) {
      await Promise.race([sleep(PAUSE_MS), ended]);
      isLast = hasEnded;
      slowest = Math.max(slowest, await timeEdit(client, ++edits));
    }
    return slowest;
  }

  async function keepEditing(): Promise<void> {
    for (let turn = 0; turn < TENANT_EDITS; turn++)
      await Promise.all([applyAll(client, edit?.(turn) ?? []), sleep(PAUSE_MS)]);
  }

  const load = objects();
  const arrivingMs = await slowestEditDuring(applyAll(client, load, true));
  await settle(controller);
  const faults = await faultsOf(client, "tenant", load);
  const afterwardsMs = await slowestEditDuring(keepEditing());

  expect(await faultsOf(client, "bystander", [bystanderRoute(0)])).toEqual([]);
  expect(postern.envoyPids()).toHaveLength(1);
  expect(await postern.metric("postern_xds_nacks_total")).toBe(0);
  const envoyMiB = memoryMiB(envoy, "VmHWM") - envoyBefore;
  return { faults, arrivingMs, afterwardsMs, controllerMiB: memoryMiB(controller, "VmHWM"), envoyMiB };
}

const rows: (string | number)[][] = [];
const against = (aim: number, value: number) => (value < aim ? value : `**${value}**`);

test.each(Object.entries({ ...ROUTE_SHAPES, ...PRODUCT_SHAPES }))("%s", async (name, shape) => {
  const figures = await measure(shape);
  report({ shape: name, ...figures });
  rows.push([
    name,
    figures.faults.join(", ") || "Served",
    against(AIMS.editMs, figures.arrivingMs),
    against(AIMS.editMs, figures.afterwardsMs),
    against(AIMS.controllerMiB, figures.controllerMiB),
    against(AIMS.envoyMiB, figures.envoyMiB),
  ]);
});

afterAll(() => {
  const head = [
    "Input",
    "Status",
    "Edit as it arrives, ms",
    "Afterwards, ms",
    "Controller, MiB",
    "Envoy's growth, MiB",
  ];
  const aims = ["Aim (bold misses it)", "", AIMS.editMs, AIMS.editMs, AIMS.controllerMiB, AIMS.envoyMiB];
  for (const row of [head, head.map(() => "---"), aims, ...rows]) process.stdout.write(`| ${row.join(" | ")} |\n`);
});
