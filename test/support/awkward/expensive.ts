// An expensive scene is an awkward one in which some objects are as large as they may be, and others are many.
import { expect } from "vitest";
import { keyOf } from "../../../internal/object/ref.ts";
import { admit } from "../../../internal/provider/files/admission/admit.ts";
import type { Fields } from "../../../internal/provider/files/admission/schema.ts";
import { TYPES } from "../../../internal/provider/files/admission/types.ts";
import { faultsOf, statusOf } from "../expensive/faults.ts";
import * as m from "../manifests.ts";
import { admitted, createTestPipeline, putObject, type TestPipeline } from "../pipeline.ts";
import { countWork, type Work, xdsBytes } from "../work.ts";
import { Enlarger, sizeOf } from "./enlarge.ts";
import { Random } from "./random.ts";
import { awkwardObjects, KINDS_READ, soundObjects } from "./scene.ts";

/** What etcd takes, less some room for metadata and status. A Secret or a ConfigMap may have only 1 MiB. */
const MAX_BYTES = { object: 1_400_000, data: 1_000_000 };
const COPIES = 200;
/** Nothing is bound. */
const PORTS = { HTTP: 8080, HTTPS: 8443, TLS: 8444, TCP: 8445, UDP: 8446 };
const SPARE = { HTTP: 9080, HTTPS: 9443, TLS: 9444, TCP: 9445, UDP: 9446 };
const TARGET = { address: "192.0.2.10", port: 80 };

/** Only the metadata of the others is read. */
export const KINDS_ENLARGED = KINDS_READ.filter((kind) => TYPES.some((type) => type.kind === kind)).filter(
  (kind) => kind !== "Namespace",
);

const idOf = ({ kind, metadata }: m.Manifest): string => `${kind} ${keyOf(metadata)}`;

const largestOf = (objects: m.Manifest[]): m.Manifest => objects.reduce((a, b) => (sizeOf(a) < sizeOf(b) ? b : a));

function enlarged(random: Random, object: m.Manifest): m.Manifest {
  const { apiVersion, kind, metadata, ...body } = object;
  const { schema } = TYPES.find((type) => type.kind === kind && type.apiVersion === apiVersion)!;
  const room = (/^(Secret|ConfigMap)$/.test(kind) ? MAX_BYTES.data : MAX_BYTES.object) - sizeOf(object);
  return { apiVersion, kind, metadata, ...(new Enlarger(random).enlarge(schema, body, kind, room) as Fields) };
}

/** They refer to what the original does. Routes and listeners have hostnames of their own, or all share the original's. */
function copiesOf(random: Random, object: m.Manifest): m.Manifest[] {
  const count = Math.min(COPIES, Math.floor(MAX_BYTES.object / sizeOf(object)));
  const hasOwnHosts = random.chance(0.5);
  return Array.from({ length: count }, (_, index) => {
    const copy = structuredClone({ ...object, metadata: { ...object.metadata, name: `copy-${index}` } });
    const spec = (object["spec"] && (copy as m.Manifest)["spec"]) as { hostnames?: string[]; listeners?: Fields[] };
    if (hasOwnHosts && spec?.hostnames) spec.hostnames = [`copy-${index}.example`];
    for (const listener of (hasOwnHosts && spec?.listeners) || [])
      if (listener["hostname"]) listener["hostname"] = `copy-${index}.example`;
    return copy;
  });
}

export interface ExpensiveOutcome {
  /** The largest object of the scene's own kind. */
  readonly largest: m.Manifest;
  readonly load: Work;
  /** Of an edit in a namespace that has nothing to do with them, afterwards. */
  readonly bystander: Work;
  readonly xdsBytes: number;
  readonly statusBytes: number;
}

function bystander(path: string): m.Manifest[] {
  const spec = { parentRefs: [{ namespace: "default", name: "main" }], hostnames: ["bystander.test"] };
  return [m.route("bystander/web", [m.rule(path, "web")], spec), ...m.backedService("bystander/web", TARGET)];
}

/** The bounds are those of the default budget. An operator who raises it asks for more work. */
function withDefaultBudget(object: m.Manifest): m.Manifest {
  if (object.kind !== "ProxyConfig" || !object["spec"]) return object;
  const { budget: _, ...spec } = object["spec"] as Fields;
  return { ...object, spec };
}

/** With the batch in which policies record what they protect. */
function workOf(pipeline: TestPipeline, objects: readonly m.Manifest[]): Work {
  return countWork(() => {
    for (const object of objects) putObject(pipeline.provider, withDefaultBudget(object));
    pipeline.change([]);
    pipeline.change([]);
  });
}

/** An object of `kind` and two others are enlarged, and three have copies. */
export function playExpensive(seed: string, kind: string): ExpensiveOutcome {
  const random = new Random(seed);
  const pipeline = createTestPipeline({ allowExternalBackends: true, allowUnverifiedTls: true, namespace: "default" });
  const sound = soundObjects(PORTS, TARGET).map(admitted) as m.Manifest[];
  const awkward = awkwardObjects(seed, "experimental", PORTS, SPARE);
  const scene = [...new Map([...sound, ...awkward].map((each) => [idOf(each), each])).values()];
  workOf(pipeline, [...scene, ...(bystander("/").map(admitted) as m.Manifest[])]);

  // What is refused for a fault costs little at any size.
  const usable = scene.filter((each) => KINDS_ENLARGED.includes(each.kind) && admit({ ...each }).object);
  const served = usable.filter((each) => faultsOf(pipeline, each).length === 0);
  function choose(wanted: string): m.Manifest {
    const lists = [served, usable, scene].map((list) => list.filter((each) => each.kind === wanted));
    const list = lists.slice(random.chance(0.8) ? 0 : 1).find((each) => each.length > 0)!;
    // The more fields it has, the more can grow.
    return largestOf([random.pick(list), random.pick(list), random.pick(list)]);
  }
  const anyKind = () => random.pick([...KINDS_ENLARGED, "HTTPRoute", "HTTPRoute", "TrafficPolicy", "ListenerSet"]);

  const largest = largestOf(Array.from({ length: 3 }, () => enlarged(random, choose(kind))));
  const others = [anyKind(), anyKind()].map((each) => enlarged(random, choose(each)));
  const copies = [anyKind(), anyKind(), "HTTPRoute"].map(choose).flatMap((each, batch) =>
    copiesOf(random, each).map((copy) => ({
      ...copy,
      metadata: { ...copy.metadata, name: `${copy.metadata.name}-${batch}` },
    })),
  );
  const objects = [...others, ...copies, largest];
  return {
    largest,
    load: workOf(pipeline, objects),
    bystander: workOf(pipeline, bystander("/edited").map(admitted) as m.Manifest[]),
    xdsBytes: xdsBytes(pipeline.resources),
    statusBytes: Math.max(...objects.map((each) => sizeOf(statusOf(pipeline, each) ?? {}))),
  };
}

/** Creating 5,000 ordinary routes takes about 20 million steps. */
export function expectBoundedWork({ load, bystander: edit, ...bytes }: ExpensiveOutcome): void {
  expect(load.steps, load.busiest).toBeLessThan(100e6);
  expect(edit.steps, edit.busiest).toBeLessThan(3e6);
  expect(bytes.xdsBytes).toBeLessThan(48 * 2 ** 20);
  expect(bytes.statusBytes).toBeLessThan(2 ** 20);
}
