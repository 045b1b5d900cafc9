// The whole pipeline in memory, fed with manifests that get the defaults an API server would give them.
import { createPipeline, type PipelineOptions } from "../../internal/controller/pipeline.ts";
import type { KubeObject } from "../../internal/kube/object.ts";
import { keyOf } from "../../internal/object/ref.ts";
import { admit } from "../../internal/provider/files/admission/admit.ts";
import { applyDefaults } from "../../internal/provider/files/admission/schema.ts";
import { typeOf } from "../../internal/provider/files/admission/types.ts";
import { trimConfigMapData } from "../../internal/table/ingress.ts";
import type { KindName } from "../../internal/table/kinds.ts";
import { trimPod } from "../../internal/provider/pods.ts";
import type { Provider } from "../../internal/provider/provider.ts";
import type { Manifest } from "./manifests.ts";

export function createTestPipeline(options: Partial<PipelineOptions> = {}) {
  const pipeline = createPipeline({
    acceptClasses: "oldest",
    bind: "127.0.0.1",
    source: "kubernetes",
    proxies: "none",
    ...options,
  });
  const { graph, provider } = pipeline;
  const failures: unknown[] = [];
  graph.failures.subscribe(({ error }) => failures.push(error));

  /** One batch. Returns how often each stage ran in it. */
  function change(put: readonly Manifest[], remove: readonly Manifest[] = []): Record<string, number> {
    for (const each of remove) removeObject(provider, each);
    for (const each of put) putObject(provider, admitted(each));
    const before = graph.stages.map(({ runs }) => runs);
    graph.flush();
    if (failures.length > 0) throw failures.pop();
    return Object.fromEntries(
      graph.stages.flatMap(({ name, runs }, index) => (runs > before[index]! ? [[name, runs - before[index]!]] : [])),
    );
  }

  return { ...pipeline, change, failures };
}

export type TestPipeline = ReturnType<typeof createTestPipeline>;

/** Takes an object that has its defaults already. */
export function putObject(provider: Provider, object: KubeObject): void {
  const { namespace = "" } = object.metadata;
  if (object.kind === "Pod") provider.pods.set(keyOf(object.metadata), trimPod(namespace, object));
  else provider.put(object.kind as KindName, object);
  // In a cluster, a watch of its own keeps this.
  if (object.kind === "ConfigMap") provider.configMapData.set(keyOf(object.metadata), trimConfigMapData(object));
}

export function removeObject(provider: Provider, { kind, metadata }: Manifest): void {
  if (kind === "Pod") provider.pods.set(keyOf(metadata), undefined);
  else provider.remove(kind as KindName, keyOf(metadata));
  if (kind === "ConfigMap") provider.configMapData.set(keyOf(metadata), undefined);
}

export function admitted(manifest: Manifest): KubeObject {
  // File mode reads no Pods, so it has no schema for them.
  if (manifest.kind === "Pod") return manifest;
  const { object, problems } = admit(JSON.parse(JSON.stringify(manifest)));
  if (!object) throw new Error(`${manifest.kind} ${manifest.metadata.name} is invalid: ${JSON.stringify(problems)}`);
  return object;
}

/** As `admitted` does, but without the checks, which take seconds for the largest objects. */
export function defaulted(manifest: Manifest): Manifest {
  const object = JSON.parse(JSON.stringify(manifest));
  const type = typeOf(object);
  if (type) applyDefaults(type.schema, object);
  type?.complete?.(object);
  return object;
}
