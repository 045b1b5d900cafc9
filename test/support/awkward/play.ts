// Plays scenes to a real Envoy, and gathers all that goes wrong.
import { expect } from "vitest";
import { type TrafficPolicySpec, TrafficPolicyStatus } from "../../../api/v1alpha1/traffic-policy.ts";
import { ACCESS_FIELDS } from "../../../api/v1alpha1/traffic-policy/access.ts";
import { keyOf } from "../../../internal/object/ref.ts";
import { admit } from "../../../internal/provider/files/admission/admit.ts";
import type { Fields, Schema } from "../../../internal/provider/files/admission/schema.ts";
import { validate } from "../../../internal/provider/files/admission/validate.ts";
import {
  type Merge,
  mergeClass,
  mergeGateway,
  mergeListenerSet,
  mergePolicy,
  mergeRoute,
} from "../../../internal/status/merge.ts";
import type { StatusKind } from "../../../internal/table/kinds.ts";
import type { XdsProtocol } from "../../../internal/xds/encode/bootstrap.ts";
import type { Manifest } from "../manifests.ts";
import { createTestPipeline, putObject, removeObject, type TestPipeline } from "../pipeline.ts";
import { basic } from "../policies.ts";
import { send } from "../traffic.ts";
import { CRDS } from "./crds.ts";
import { POLICY_SETTINGS } from "./hints.ts";
import { startRig } from "./rig.ts";
import { awkwardObjects, KINDS_READ, soundObjects } from "./scene.ts";

/**
 * Listeners and routes go first. The rest may take them out of Envoy's configuration again, so Envoy gets that in between.
 * Last come the policies that are above the bystander, since those may keep its clients out.
 */
const PHASES = ["routes", "rest", "above"] as const;

function phaseOf({ kind, spec }: Manifest): (typeof PHASES)[number] {
  if (/^(Gateway|ListenerSet|Ingress|\w+Route)$/.test(kind)) return "routes";
  if (kind !== "TrafficPolicy") return "rest";
  const { targetRefs, targetSelectors } = spec as TrafficPolicySpec;
  const isAbove =
    !!targetSelectors ||
    targetRefs.some(({ kind: to, sectionName = "shared-http" }) => to === "Gateway" && sectionName === "shared-http");
  return isAbove ? "above" : "rest";
}

/** Those of Postern's own kinds that travel by xDS. */
const SETTINGS: Readonly<Record<string, readonly string[]>> = {
  // These two only decide where the other settings hold.
  TrafficPolicy: POLICY_SETTINGS.filter((name) => name !== "locked" && name !== "targetSelectors"),
  ProxyConfig: ["clientAddress", "tls", "limits", "timeouts", "http", "accessLog", "metrics"],
};

/** Of these, only status shows anything, or next to nothing. */
const BARELY_IN_XDS = ["GatewayClass", "IngressClass", "Namespace", "CustomResourceDefinition"];

const MERGES: Readonly<Record<string, Merge<never>>> = {
  GatewayClass: mergeClass,
  Gateway: mergeGateway,
  ListenerSet: mergeListenerSet,
};

/** The objects have their defaults already. File mode would refuse some that only a cluster admits. */
const put = ({ provider }: TestPipeline, object: Manifest): void => putObject(provider, object);
const remove = ({ provider }: TestPipeline, object: Manifest): void => removeObject(provider, object);

function versions({ resources }: TestPipeline): string {
  return Object.values(resources)
    .flatMap((collection) => [...collection.entries()].map(([, { version }]) => version))
    .sort()
    .join();
}

/** Counting a setting takes a translation of its own, so it is counted only this often. */
const ENOUGH = 3;

/** The settings without which Envoy would be sent something else. Closing a policy's targets does not count. */
function settingsInXds(pipeline: TestPipeline, object: Manifest, counts: Outcome["settings"]): string[] {
  const { kind, metadata } = object;
  const spec = object["spec"] as Fields;
  const wanted = SETTINGS[kind]?.filter((name) => name in spec && counts[`${kind}.${name}`]! < ENOUGH) ?? [];
  if (wanted.length === 0) return [];
  const status = JSON.stringify(pipeline.statuses[kind as StatusKind]?.get(keyOf(metadata)) ?? {});
  const closes = (name: string) =>
    status.includes("its targets answer 500") && (name in ACCESS_FIELDS || status.includes(`spec.${name}`));
  const versionsWith = (changed: Fields) => {
    put(pipeline, { ...object, spec: changed });
    pipeline.graph.flush();
    return versions(pipeline);
  };
  const whole = versions(pipeline);
  const without = (name: string) => Object.fromEntries(Object.entries(spec).filter(([each]) => each !== name));
  const found = wanted.filter((name) => !closes(name) && versionsWith(without(name)) !== whole);
  versionsWith(spec);
  return found;
}

function statusFaults({ statuses }: TestPipeline, object: Manifest): string[] {
  const { apiVersion, kind, metadata } = object;
  // Its status has no conditions.
  if (kind === "Ingress") return [];
  const wanted = statuses[kind as StatusKind]?.get(keyOf(metadata));
  const merge = MERGES[kind] ?? (kind.endsWith("Route") ? mergeRoute : mergePolicy);
  const status = wanted && merge({ metadata }, wanted as never, "2025-01-01T00:00:00Z");
  if (!status) return [];
  const type = CRDS.experimental.find((each) => each.kind === kind && each.apiVersion === apiVersion);
  return validate(
    type?.schema.properties!["status"] ?? (TrafficPolicyStatus as Schema),
    JSON.parse(JSON.stringify(status)) as Fields,
  ).problems.map(({ field, message }) => `${kind} status.${field.join(".")} ${message}`);
}

/** Requests for some of the rules, since a setting may do its harm only when it is used. Any answer will do, or none. */
export async function visit({ ir }: TestPipeline, port: number, most = 18): Promise<number> {
  const requests = [...ir.virtualHosts.entries()]
    .filter(([, { routeConfiguration }]) => routeConfiguration === `http-${port}`)
    .flatMap(([, { hostname, rules }]) => rules.map((rule) => ({ hostname, ...rule })))
    .filter(
      ({ action, match }) =>
        action.type !== "respond" &&
        match.path.type !== "regex" &&
        !match.headers?.length &&
        !match.queryParams?.length,
    )
    .filter(({ origin }) => !/\/(user|bystander)$/.test(keyOf(origin)))
    // Node gives no response to a CONNECT.
    .filter(({ match }) => match.method !== "CONNECT")
    .filter(({ origin, checks }) => checks || !keyOf(origin).includes("/guarded-"))
    .slice(0, most)
    .map(({ hostname, match: { path, method, grpc } }) => {
      const headers = {
        host: hostname.replace("*", "any"),
        origin: "http://a",
        ...basic("a", "b"),
        ...(grpc && { "content-type": "application/grpc" }),
      };
      return send(port, path.value || "/", { method, headers, signal: AbortSignal.timeout(100) });
    });
  return (await Promise.all(requests)).length;
}

export interface Outcome {
  readonly requests: number;
  /** Each names the seed of its scene. */
  readonly faults: string[];
  /** For each kind, how many objects there were, and how many of them changed what Envoy was sent. */
  readonly counts: Record<string, { objects: number; inXds: number }>;
  /** For each setting, as in "TrafficPolicy.ip", how often it changed what Envoy was sent, up to `ENOUGH`. */
  readonly settings: Record<string, number>;
}

export async function play(seeds: readonly string[], protocol: XdsProtocol): Promise<Outcome> {
  const faults: string[] = [];
  const counts = Object.fromEntries(KINDS_READ.map((kind) => [kind, { objects: 0, inXds: 0 }]));
  const settings = Object.fromEntries(
    Object.entries(SETTINGS).flatMap(([kind, names]) => names.map((name) => [`${kind}.${name}`, 0])),
  );
  let requests = 0;
  // Some of what status says comes only from proxies in pods.
  const inCluster = createTestPipeline({ proxies: "kubernetes", namespace: "default" });
  let rig = await startRig(protocol);
  const soundFor = () => soundObjects(rig.ports, rig.backend).map((each) => admit({ ...each }).object as Manifest);
  let sound = soundFor();

  async function playScene(seed: string): Promise<string[]> {
    const channel = seed.startsWith("standard") ? "standard" : "experimental";
    const { pipeline, ports, spare, settle } = rig;
    const objects = awkwardObjects(seed, channel, ports, spare);
    for (const each of [...sound, ...objects]) put(inCluster, each);
    inCluster.graph.flush();
    const found = objects.flatMap((each) => statusFaults(inCluster, each));
    for (const each of objects) remove(inCluster, each);

    for (const each of sound) put(pipeline, each);
    pipeline.graph.flush();
    for (const phase of PHASES) {
      const batch = objects.filter((each) => phaseOf(each) === phase);
      for (const object of batch) {
        const before = versions(pipeline);
        put(pipeline, object);
        pipeline.graph.flush();
        counts[object.kind]!.objects++;
        if (versions(pipeline) !== before) counts[object.kind]!.inXds++;
      }
      for (const object of batch)
        for (const name of settingsInXds(pipeline, object, settings)) settings[`${object.kind}.${name}`]!++;
      found.push(...(await settle(phase !== "above")));
      if (found.length > 0) return found;
      requests += await visit(pipeline, ports.HTTP);
    }
    const thrown = inCluster.failures.splice(0).map((error) => String((error as Error).stack));
    found.push(...thrown, ...objects.flatMap((each) => statusFaults(pipeline, each)));
    // Once more, for what the requests did, for a rejected secret, which no round waits for, and for the bystander's return.
    for (const each of objects) if (phaseOf(each) === "above") remove(pipeline, each);
    found.push(...(await settle(false)), ...(await settle()));
    for (const each of objects) remove(pipeline, each);
    return found;
  }

  try {
    for (const seed of seeds) {
      const found = await playScene(seed);
      if (found.length === 0) continue;
      faults.push(`${seed}: ${[...new Set(found)].join("\n").slice(0, 2000)}`);
      // A fresh start, so that one fault is not found again in each later scene.
      await rig.stop();
      rig = await startRig(protocol);
      sound = soundFor();
    }
  } finally {
    await rig.stop();
  }
  return { faults, counts, settings, requests };
}

/** It also fails if too few objects of a kind reached Envoy for that to mean anything, or if a setting never did. */
export function expectNoFaults({ faults, counts, settings, requests }: Outcome): void {
  expect(faults).toEqual([]);
  expect(requests).toBeGreaterThan(0);
  const seldom = Object.entries(counts).filter(
    ([kind, { objects, inXds }]) => inXds <= objects / 10 && !BARELY_IN_XDS.includes(kind),
  );
  expect(seldom).toEqual([]);
  expect(Object.keys(settings).filter((name) => settings[name] === 0)).toEqual([]);
}

/** One in three is of the standard channel. */
export function seeds(name: string, count: number): string[] {
  return Array.from({ length: count }, (_, index) => `${index % 3 ? "experimental" : "standard"}-${name}-${index}`);
}
