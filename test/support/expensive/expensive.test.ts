// Counts the work that each expensive shape causes. test/bench/expensive.bench.ts times the same shapes with a real Envoy.
import { expect, test } from "vitest";
import { keyOf } from "../../../internal/object/ref.ts";
import type { Manifest } from "../manifests.ts";
import { createTestPipeline, defaulted, putObject, type TestPipeline } from "../pipeline.ts";
import { countWork, type Work, xdsBytes } from "../work.ts";
import { faultsOf } from "./faults.ts";
import { PRODUCT_SHAPES } from "./products.ts";
import { ROUTE_SHAPES } from "./routes.ts";
import { bystanderRoute, sharedGateway } from "./shape.ts";

/** Creating 5,000 ordinary routes takes about 20 million steps, and editing one about 20,000. */
const MAX_STEPS = { load: 80e6, tenantEdit: 30e6, bystanderEdit: 0.5e6 };
const MAX_XDS_BYTES = 24 * 2 ** 20;

/** With the batch in which policies record what they protect. */
function workOf(pipeline: TestPipeline, day: number, manifests: readonly Manifest[]): Work {
  const creationTimestamp = `2026-01-0${day}T00:00:00Z`;
  const objects = manifests.map((each) => defaulted({ ...each, metadata: { ...each.metadata, creationTimestamp } }));
  return countWork(() => {
    for (const object of objects) putObject(pipeline.provider, object);
    pipeline.change([]);
    pipeline.change([]);
  });
}

test.each(Object.entries({ ...ROUTE_SHAPES, ...PRODUCT_SHAPES }))("%s", (_name, { before, objects, edit, fault }) => {
  const pipeline = createTestPipeline();
  const earlier = [...sharedGateway({ address: "192.0.2.10", port: 80 }), ...(before?.() ?? [])];
  workOf(pipeline, 1, earlier);

  const added = objects();
  const load = workOf(pipeline, 2, added);
  expect(load.steps, load.busiest).toBeLessThan(MAX_STEPS.load);
  const messages = [...new Set(added.flatMap((each) => faultsOf(pipeline, each)).map(({ message }) => message))];
  expect(messages).toEqual(fault ? expect.arrayContaining([expect.stringContaining(fault)]) : []);
  expect(earlier.filter((each) => faultsOf(pipeline, each).length > 0).map(({ metadata }) => keyOf(metadata))).toEqual(
    [],
  );

  if (edit) {
    const own = workOf(pipeline, 3, edit(0));
    expect(own.steps, own.busiest).toBeLessThan(MAX_STEPS.tenantEdit);
  }
  const other = workOf(pipeline, 1, [bystanderRoute(1)]);
  expect(other.steps, other.busiest).toBeLessThan(MAX_STEPS.bystanderEdit);
  expect(other.calls("encodeVirtualHost")).toBeGreaterThan(0);
  expect(xdsBytes(pipeline.resources)).toBeLessThan(MAX_XDS_BYTES);
});
