// Gives what `postern translate` prints: one stage of the translation (status, IR or xDS resources) as plain data, in a
// stable order and without secrets. The golden tests compare this too. The IR is the intermediate representation
// between Kubernetes objects and xDS.
import { mapValues } from "es-toolkit";
import type { Collection } from "../collection/collection.ts";
import {
  printedAccessListener,
  printedBackend,
  printedCertificate,
  printedEndpoints,
  printedGateway,
  printedHost,
  printedListener,
  printedTcpProxy,
} from "../ir/printed.ts";
import { redacted } from "../ir/redaction.ts";
import { Problem } from "../object/problem.ts";
import { compareText } from "../table/resources.ts";
import { resourceToJson } from "../xds/encode/json.ts";
import { RESOURCE_TYPES, type Resources } from "../xds/resource.ts";
import type { Snapshot } from "./snapshot.ts";

interface Pipeline extends Snapshot {
  readonly resources: Resources;
}

export type StageName = keyof typeof STAGES;

/** For each value of `--to`, the function that gives its data. */
const STAGES = {
  status: ({ statuses }: Pipeline): unknown =>
    mapValues(statuses, (collection: Collection<unknown>) => withoutProblems(Object.fromEntries(sorted(collection)))),

  ir: ({ ir }: Pipeline): unknown => ({
    gateways: sortedValues(ir.gateways).map(printedGateway),
    listeners: sortedValues(ir.listeners).map(printedListener),
    virtualHosts: sortedValues(ir.virtualHosts).map(printedHost),
    tcpProxies: sortedValues(ir.tcpProxies).map(printedTcpProxy),
    // "checkpoints" is the released name of the access listeners, which enforce TrafficPolicies and hold their secrets.
    checkpoints: sortedValues(ir.accessListeners).map((listener) => redacted(printedAccessListener(listener))),
    backends: sortedValues(ir.backends).map(printedBackend),
    endpoints: sortedValues(ir.endpoints).map(printedEndpoints),
    certificates: sortedValues(ir.certificates).map(printedCertificate),
  }),

  xds({ resources }: Pipeline): unknown {
    const gateways: Record<string, Record<string, unknown[]>> = {};
    for (const type of RESOURCE_TYPES) {
      for (const [, resource] of resources[type] ? sorted(resources[type]) : []) {
        gateways[resource.gateway] ??= {};
        const byType = gateways[resource.gateway] as Record<string, unknown[]>;
        byType[type] ??= [];
        byType[type].push(resourceToJson(type, resource));
      }
    }
    return gateways;
  },
};

/** Returns data that is ready to be printed as JSON or YAML. */
export function stageOf(pipeline: Pipeline, stage: StageName): unknown {
  return STAGES[stage](pipeline);
}

/**
 * Returns the statuses as they would be stored, without each condition's `problem`, which only Postern's commands use.
 */
function withoutProblems(statuses: object): unknown {
  return JSON.parse(JSON.stringify(statuses, (_, value: unknown) => (value instanceof Problem ? undefined : value)));
}

function sorted<T>(collection: Collection<T>): [string, T][] {
  return [...collection.entries()].sort(([a], [b]) => compareText(a, b));
}

function sortedValues<T>(collection: Collection<T>): T[] {
  return sorted(collection).map(([, value]) => value);
}
