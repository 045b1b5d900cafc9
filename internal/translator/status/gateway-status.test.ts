import { expect, test } from "vitest";
import * as m from "../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../test/support/pipeline.ts";

test("a Gateway's stored addresses stay until its proxy has reported, unless it can have no proxy", () => {
  const pipeline = createTestPipeline({ proxies: "process" });
  const addresses = (name: string) => pipeline.statuses.Gateway.get(`default/${name}`)!.addresses;
  pipeline.change([
    m.gatewayClass("postern"),
    m.gateway("main", [m.http(80)]),
    m.gateway("broken", [m.http(81)], { infrastructure: m.parametersRef("missing") }),
  ]);
  expect([addresses("main"), addresses("broken")]).toEqual([undefined, []]);

  pipeline.reports.set("default/main", { addresses: ["192.0.2.1"], ports: {} });
  pipeline.change([]);
  expect(addresses("main")).toMatchObject([{ value: "192.0.2.1" }]);
});
