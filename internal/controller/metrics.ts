// Defines Postern's Prometheus metrics, which the health server shows at /metrics. They are read off the graph and the
// xDS server, so neither of those knows of Prometheus. The graph is the incremental translator: it takes changes in
// batches, and each of its stages reruns per object.
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Collection } from "../collection/collection.ts";
import type { Graph } from "../collection/graph.ts";
import { KIND_NAMES } from "../table/kinds.ts";
import type { SourceHealth } from "../provider/source.ts";
import type { Table } from "../table/table.ts";
import { RESOURCE_TYPES } from "../xds/resource.ts";
import { REFUSAL_REASONS } from "../xds/server/authentication.ts";
import type { XdsServer } from "../xds/server/server.ts";

/** What the metrics are read from. */
interface MetricSources {
  readonly graph: Graph;
  readonly xds: XdsServer;
  /** The watched Kubernetes objects, as one collection for each kind. */
  readonly table: Table;
  readonly certificates: Collection<{ readonly secret: string; readonly expiresAt: number }>;
  readonly health: () => SourceHealth;
}

/** In seconds. */
const DURATION_BUCKETS = [0.001, 0.005, 0.025, 0.1, 0.25, 1, 5, 20];

/**
 * The registry of all metrics. The only per-object series are those of certificates,
 * so cardinality does not grow with routes.
 */
export class Metrics {
  readonly registry = new Registry();

  constructor(sources: MetricSources) {
    const registers = [this.registry];
    // At the default of 10 ms, watching the event loop is most of what an idle Postern does.
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 100 });
    addTranslationMetrics(registers, sources);
    addXdsMetrics(registers, sources);
    addObjectMetrics(registers, sources);
    this.gauge("postern_xds_streams", "Connected proxies.", () => sources.xds.streamCount);
    addSyncMetrics(registers, sources);
  }

  /** Adds a gauge with no labels. `read` is called at each scrape. */
  gauge(name: string, help: string, read: () => number): void {
    const gauge: Gauge = new Gauge({ registers: [this.registry], name, help, collect: () => gauge.set(read()) });
  }
}

function addTranslationMetrics(registers: Registry[], { graph }: MetricSources): void {
  const batches = new Histogram({
    registers,
    name: "postern_batch_duration_seconds",
    help: "Time to translate one batch of changes.",
    buckets: DURATION_BUCKETS,
  });
  graph.batches.subscribe((seconds) => batches.observe(seconds));

  const failures = new Counter({
    registers,
    name: "postern_translation_failures_total",
    help: "Unexpected errors, each confined to one object.",
  });
  graph.failures.subscribe(() => failures.inc());

  const runs = new Counter({
    registers,
    name: "postern_stage_runs_total",
    help: "Times that a stage of the translation ran for one object.",
    labelNames: ["stage"],
    collect() {
      // Each stage keeps its own total, and a Counter cannot be set, so it is reset and incremented by that total.
      runs.reset();
      // A stage that has not run yet has a series too, so that the set of series never depends on timing.
      for (const stage of graph.stages) runs.inc({ stage: stage.name }, stage.runs);
    },
  });
}

function addXdsMetrics(registers: Registry[], { xds }: MetricSources): void {
  const nacks = new Counter({
    registers,
    name: "postern_xds_nacks_total",
    help: "Updates that a proxy rejected.",
    labelNames: ["type"],
  });
  for (const type of RESOURCE_TYPES) nacks.inc({ type }, 0);
  xds.nacks.subscribe((type) => nacks.inc({ type }));

  const closures = new Counter({
    registers,
    name: "postern_xds_closed_objects_total",
    help: "Times that an object was made to fail closed on a proxy that rejected it.",
  });
  xds.rejections.subscribe(({ closed, object }) => {
    // `closed`: the proxy took the rest of the resource. `object`: the object at fault was identified.
    if (closed && object) closures.inc();
  });

  const refusals = new Counter({
    registers,
    name: "postern_xds_refusals_total",
    help: "Streams that were turned away or ended.",
    labelNames: ["reason"],
  });
  for (const reason of REFUSAL_REASONS) refusals.inc({ reason }, 0);
  xds.refusals.subscribe((reason) => refusals.inc({ reason }));

  const acks = new Histogram({
    registers,
    name: "postern_xds_ack_duration_seconds",
    help: "Time from an update to its ACK.",
    labelNames: ["type"],
    buckets: DURATION_BUCKETS,
  });
  for (const type of RESOURCE_TYPES) acks.zero({ type });
  xds.answers.subscribe(({ type, outcome, seconds }) => {
    if (outcome === "ack") acks.observe({ type }, seconds);
  });
}

function addObjectMetrics(registers: Registry[], { table, certificates }: MetricSources): void {
  const objects = new Gauge({
    registers,
    name: "postern_table_objects",
    help: "Objects in the resource table.",
    labelNames: ["collection"],
    collect() {
      for (const [name, collection] of Object.entries(table))
        // The table also has indexes, which have no size.
        if ("size" in collection) objects.set({ collection: name }, collection.size);
    },
  });

  const expiries = new Gauge({
    registers,
    name: "postern_certificate_expiry_timestamp_seconds",
    help: "When each certificate that a Gateway uses expires.",
    labelNames: ["secret"],
    collect() {
      expiries.reset();
      for (const [, { secret, expiresAt }] of certificates.entries()) expiries.set({ secret }, expiresAt / 1000);
    },
  });
}

function addSyncMetrics(registers: Registry[], { health }: MetricSources): void {
  for (const [state, help] of [
    ["unsynced", "1 for a kind that has not been read in full yet."],
    ["stale", "1 for a kind whose changes cannot be followed now."],
  ] as const) {
    const gauge = new Gauge({
      registers,
      name: `postern_kind_${state}`,
      help,
      labelNames: ["kind"],
      collect() {
        gauge.reset();
        for (const kind of KIND_NAMES) gauge.set({ kind }, 0);
        for (const { kind } of health()[state]) gauge.set({ kind }, 1);
      },
    });
  }
}
