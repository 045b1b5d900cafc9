// Counts the work that each expensive shape causes. test/bench/expensive.bench.ts times the same shapes with a real Envoy.
import { countWork, type Work, xdsBytes } from "../work.ts";
import { expect, test } from "vitest";
import { keyOf } from "../../../internal/table/resources.ts";
import type { Manifest } from "../manifests.ts";
import { createWorld, defaulted, putObject, type World } from "../world.ts";
import { faultsOf } from "./faults.ts";
import { PRODUCT_SHAPES } from "./products.ts";
import { ROUTE_SHAPES } from "./routes.ts";
import { bystanderRoute, sharedGateway } from "./shape.ts";

/** Creating 5,000 ordinary routes takes about 20 million steps, and editing one about 20,000. */
const MAX_STEPS = { load: 80e6, tenantEdit: 30e6, bystanderEdit: 0.5e6 };
const MAX_XDS_BYTES = 24 * 2 ** 20;

/** With the batch in which policies record what they protect. */
function workOf(world: World, day: number, manifests: readonly Manifest[]): Work {
  const creationTimestamp = `2026-01-0${day}T00:00:00Z`;
  const objects = manifests.map((each) => defaulted({ ...each, metadata: { ...each.metadata, creationTimestamp } }));
  return countWork(() => {
    for (const object of objects) putObject(world.provider, object);
    world.change([]);
    world.change([]);
  });
}

test.each(Object.entries({ ...ROUTE_SHAPES, ...PRODUCT_SHAPES }))("%s", (_name, { before, objects, edit, fault }) => {
  const world = createWorld();
  const earlier = [...sharedGateway({ address: "192.0.2.10", port: 80 }), ...(before?.() ?? [])];
  workOf(world, 1, earlier);

  const added = objects();
  const load = workOf(world, 2, added);
  expect(load.steps, load.busiest).toBeLessThan(MAX_STEPS.load);
  const messages = [...new Set(added.flatMap((each) => faultsOf(world, each)).map(({ message }) => message))];
  expect(messages).toEqual(fault ? expect.arrayContaining([expect.stringContaining(fault)]) : []);
  expect(earlier.filter((each) => faultsOf(world, each).length > 0).map(({ metadata }) => keyOf(metadata))).toEqual([]);

  if (edit) {
    const own = workOf(world, 3, edit(0));
    expect(own.steps, own.busiest).toBeLessThan(MAX_STEPS.tenantEdit);
  }
  const other = workOf(world, 1, [bystanderRoute(1)]);
  expect(other.steps, other.busiest).toBeLessThan(MAX_STEPS.bystanderEdit);
  expect(other.calls("encodeVirtualHost")).toBeGreaterThan(0);
  expect(xdsBytes(world.resources)).toBeLessThan(MAX_XDS_BYTES);
});
