import { expect, test } from "vitest";
import * as m from "../../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../../test/support/pipeline.ts";
import { resourceToJson } from "../json.ts";

test("a route that is copied for CORS may have half of a surrogate pair", () => {
  const rule = {
    matches: [{ queryParams: [{ name: "q", value: "a\uDFFF" }] }],
    filters: [
      { type: "CORS", cors: { allowOrigins: ["https://a.test"] } },
      { type: "RequestRedirect", requestRedirect: { hostname: "b.test" } },
    ],
  };
  const pipeline = createTestPipeline();
  pipeline.change([m.gatewayClass("postern"), m.gateway("main", [m.http(80)]), m.route("web", [rule])]);
  expect(pipeline.failures).toEqual([]);
  const routes = [...pipeline.resources.routes!.entries()].map(([, each]) => resourceToJson("routes", each));
  expect(JSON.stringify(routes)).toMatch(/a\uFFFD.*access-control-allow-origin/);
});
