// What a diff needs of status, xDS and pods to compare two sides.
import type { Collection } from "../../../internal/collection/collection.ts";
import { diff, type Diff, type Version } from "../../../internal/explain/diff/diff.ts";
import { valuesIn } from "../../../internal/explain/world.ts";
import type { Gateway } from "../../../internal/ir/gateway.ts";
import { formatMistake } from "../../../internal/provider/files/mistake.ts";
import { planFor } from "../../../internal/proxy/kubernetes/plan.ts";
import { summarize } from "../../../internal/status/summary.ts";
import { keyOf, ROUTE_KIND_NAMES } from "../../../internal/table/resources.ts";
import { routesOf } from "../../../internal/table/table.ts";
import { encodeChain, encodeListener } from "../../../internal/xds/build/listener.ts";
import { DEFAULT_XDS_PORT } from "../flags.ts";
import type { Loaded } from "./files.ts";

export function compare(before: Loaded, after: Loaded): Diff {
  const { settings, proxyImage: defaultImage = "" } = before.operator;
  function podsOf(gateway: Gateway): object | undefined {
    // What is made up here is the same on both sides, as the real thing would be.
    const options = { defaultImage, xdsHostname: "postern", xdsPort: DEFAULT_XDS_PORT, protocol: "delta" } as const;
    const { objects } = planFor(gateway, "account", { bundle: "", signingKey: "" }, options);
    const workload = objects.find(({ kind }) => kind === "Deployment" || kind === "DaemonSet");
    return workload && { kind: workload.kind, ...(workload.spec as { template: object }).template };
  }
  const builders = { encodeListener, encodeChain, podsOf: settings.proxies === "kubernetes" ? podsOf : undefined };
  return diff(versionOf(before), versionOf(after), builders);
}

function versionOf(loaded: Loaded): Version {
  const { graph, provider, ir, statuses, report } = loaded;
  const notes = summarize(provider, ir, statuses);
  graph.flush();
  const complaints = [
    ...report.mistakes.map(({ file, object = file, field, message }) => ({
      object,
      message: formatMistake({ file: "", field, message }),
    })),
    ...valuesIn(notes).flatMap((note) =>
      "problem" in note && note.kind !== "Service" ? { object: `${note.kind} ${note.key}`, message: note.problem } : [],
    ),
  ];
  return { ...loaded, complaints, objects: loaded.isOverCluster ? new Map() : objectsIn(loaded) };
}

/** Files may only lack their Gateway or its class. */
function objectsIn({ provider, table, statuses }: Loaded): Version["objects"] {
  const among = (
    kind: string,
    all: Collection<{ spec: unknown }>,
    isOurs: (key: string) => unknown,
  ): [string, { spec: unknown; isForeign: boolean }][] =>
    [...all.entries()].map(([key, { spec }]) => [`${kind} ${key}`, { spec, isForeign: !isOurs(key) }]);
  return new Map([
    ...among("Gateway", provider.allGateways, (key) => table.gateways.get(key)),
    ...ROUTE_KIND_NAMES.flatMap((kind) =>
      among(kind, routesOf(table)[kind], (key) => statuses[kind].get(key)?.parents.length),
    ),
    ...among("TrafficPolicy", table.trafficPolicies, (key) =>
      statuses.TrafficPolicy.get(key)?.ancestors.some(
        ({ ancestorRef: { kind, namespace, name } }) =>
          kind === "Gateway" && table.gateways.get(keyOf({ namespace, name })),
      ),
    ),
  ]);
}
