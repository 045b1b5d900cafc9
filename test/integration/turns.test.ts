// What the Kubernetes source tells the graph about each change, so that namespaces can take turns.
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { customResourceDefinition, DEFINITIONS } from "../../api/v1alpha1/definitions.ts";
import { Graph } from "../../internal/collection/graph.ts";
import { KINDS } from "../../internal/table/kinds.ts";
import { type Intake, tableFeeds, watchKubernetes } from "../../internal/provider/kubernetes.ts";
import { Provider } from "../../internal/provider/provider.ts";
import { startApiServer } from "../support/api-server.ts";
import * as m from "../support/manifests.ts";
import { forThisTest } from "../support/postern.ts";

test("status weighs nothing, a policy counts for each target, and one on a Gateway does not wait", async () => {
  const api = await forThisTest(startApiServer({ crds: "experimental" }));
  await api.apply([...DEFINITIONS.map(customResourceDefinition), m.namespace("shop"), m.namespace("probe")]);
  await api.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
  const client = api.client();
  onTestFinished(() => client.close());
  const graph = new Graph();
  const provider = new Provider(graph, "all");
  const sizes: number[] = [];
  let isWatching = false;
  const intake: Intake = {
    enqueue(namespace, bytes, write) {
      if (namespace === "shop") sizes.push(bytes);
      if (namespace === "probe") isWatching = true;
      graph.enqueue(namespace, bytes, write);
    },
    dequeueAll: () => graph.dequeueAll(),
  };
  let isSynced = false;
  const watch = watchKubernetes(client, tableFeeds(provider), intake, pino({ level: "silent" })).subscribe(
    ({ unsynced }) => (isSynced = unsynced.length === 0),
  );
  onTestFinished(() => watch.unsubscribe());
  await expect.poll(() => isSynced).toBe(true);
  await graph.start();

  // The API server can refuse the first watch of a new CRD. What arrives until the next one works is applied whole, and takes no turn.
  let probes = 0;
  const probe = () => m.trafficPolicy(`probe/probe-${probes++}`, ["HTTPRoute/a"], { compression: {} });
  await expect
    .poll(() => client.create(KINDS.TrafficPolicy, probe()).then(() => isWatching), { interval: 200 })
    .toBe(true);

  async function addPolicy(name: string, targets: string[]) {
    const policy = m.trafficPolicy(`shop/${name}`, targets, { compression: {} });
    const stored = await client.create(KINDS.TrafficPolicy, policy);
    await expect.poll(() => provider.table.trafficPolicies.get(`shop/${name}`)).toBeDefined();
    return stored;
  }
  const one = await addPolicy("one", ["HTTPRoute/a"]);
  await addPolicy("four", ["HTTPRoute/a", "HTTPRoute/b", "HTTPRoute/c", "HTTPRoute/d"]);
  await addPolicy("wide", ["Gateway/main"]);
  await client.replaceStatus(KINDS.TrafficPolicy, { ...one, status: { ancestors: [] } });

  await expect.poll(() => sizes.at(-1)).toBe(0);
  expect(sizes).toHaveLength(3);
  expect(sizes[1]).toBeGreaterThan(4 * sizes[0]);
});
