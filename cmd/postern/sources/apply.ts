// Puts the objects of files beside, or in the place of, those that were there before, as an API server would.
import { isDeepStrictEqual } from "node:util";
import type { InputName, Inputs } from "../../../internal/admin/inputs.ts";
import { type ClusterFacts, clusterFaults } from "../../../internal/check/cluster-faults.ts";
import type { Input } from "../../../internal/collection/input.ts";
import { idOf } from "../../../internal/provider/files/admission/admit.ts";
import { formatField } from "../../../internal/provider/files/mistake.ts";
import { type FileOptions, type FileReport, readFiles } from "../../../internal/provider/files/source.ts";
import type { KindName } from "../../../internal/provider/kinds.ts";
import type { KubeObject } from "../../../internal/kube/object.ts";
import {
  CONTROLLER_NAME,
  type CustomResourceDefinition,
  type GatewayClass,
  keyOf,
  type TrafficPolicy,
} from "../../../internal/table/resources.ts";
import { GATEWAYS_CRD } from "../../../internal/translator/statuses.ts";
import type { Pipeline } from "../pipeline.ts";

/** With `prune`, what the files lack is gone, unless it is there and refused. */
export async function applyFiles(
  { provider, savedConfigs }: Pipeline,
  options: FileOptions,
  earlier: Inputs,
  prune: boolean,
): Promise<FileReport> {
  const classes = (prune ? [] : (earlier.objects.GatewayClass ?? []))
    .filter(([, each]) => (each as GatewayClass).spec.controllerName === CONTROLLER_NAME)
    .map(([name]) => name);
  const read: [KindName, KubeObject][] = [];
  const report = await readFiles(
    { ...options, classes: [...options.classes, ...classes] },
    { put: (kind, object) => read.push([kind, object]), remove() {} },
  );
  const cluster = factsOf(earlier, [
    ...options.classes,
    ...read.flatMap(
      ([
        kind,
        {
          metadata: { name },
        },
      ]) => (kind === "GatewayClass" && report.locate(kind, name) ? name : []),
    ),
  ]);
  const misfits = (prune ? [] : read).flatMap(([kind, object]) => {
    const key = keyOf(object.metadata);
    return clusterFaults(kind, object, cluster).flatMap(({ path, message }) => {
      const place = report.locate(kind, key, path);
      return place ? { ...place, object: idOf(kind, key), field: formatField(path), message } : [];
    });
  });
  const mistakes = [...report.mistakes, ...misfits];
  const refused = new Set(mistakes.map(({ object }) => object));
  const unfit = new Set(misfits.map(({ object }) => object));

  const existing = new Map<string, Partial<TrafficPolicy>>();
  let newest = Date.now();
  for (const [name, entries] of Object.entries(earlier.objects)) {
    for (const [key, value] of entries as [string, Partial<TrafficPolicy>][]) {
      existing.set(idOf(name, key), value);
      newest = Math.max(newest, (value.metadata?.createdAt ?? 0) + 1000);
      if (!prune || refused.has(idOf(name, key)))
        (provider.inputs[name as InputName] as Input<unknown>).set(key, value);
    }
  }
  for (const [key, layers] of earlier.savedConfigs) savedConfigs.set(key, layers);

  for (const [kind, object] of read) {
    const key = keyOf(object.metadata);
    const old = existing.get(idOf(kind, key));
    if (unfit.has(idOf(kind, key))) continue;
    const isImplied = !report.locate(kind, key) && !(kind === "GatewayClass" && options.classes.includes(key));
    if (!prune && isImplied && (old || kind === "GatewayClass")) continue;
    if ("malformed" in object && (old || !prune)) continue;
    const { uid, createdAt = newest, generation: last = 0 } = old?.metadata ?? {};
    const generation = isDeepStrictEqual(old?.spec, object.spec) ? last : last + 1;
    const metadata = { ...object.metadata, uid, generation, creationTimestamp: new Date(createdAt).toISOString() };
    // Files that stand alone must be safe for a Postern that starts on them, with no memory of what was protected.
    const status = { issuers: old?.savedIssuers, protected: prune ? undefined : old?.savedProtected };
    provider.put(kind, { ...object, metadata, status: kind === "TrafficPolicy" ? status : undefined });
  }
  return { ...report, mistakes };
}

function factsOf({ objects, operator }: Inputs, addedClasses: readonly string[]): ClusterFacts {
  const definitions = new Map(objects.CustomResourceDefinition as [string, CustomResourceDefinition][]);
  return {
    namespaces: operator.watchNamespaces ?? [],
    operatorNamespace: operator.settings.operatorNamespace,
    hasStandardCrds: definitions.get(GATEWAYS_CRD)?.channel === "standard",
    classes: [...new Set([...(objects.GatewayClass ?? []).map(([name]) => name), ...addedClasses])],
  };
}
