// What a running proxy gets when a new release of Postern has another filter group.
import { describe, expect, test } from "vitest";
import { derive } from "../../internal/collection/derive.ts";
import { DISCOVERED_FILTERS } from "../../internal/xds/encode/http/filters.ts";
import { versioned } from "../../internal/xds/resource.ts";
import * as m from "../support/manifests.ts";
import { createTestPipeline } from "../support/pipeline.ts";
import { freePort } from "../support/ports.ts";
import { reach } from "../support/traffic.ts";
import { type Bootstrap, GATEWAY, PROTOCOLS, startEnvoy, startXds } from "../support/xds.ts";

const FILTER_GROUP = DISCOVERED_FILTERS[0]!;
const MARK = "drainConnectionUponCompletion";
const OLD_MARK = MARK.toUpperCase();
const OLD_GROUP = versioned(
  Buffer.from(Buffer.from(FILTER_GROUP.body).toString("latin1").replace(MARK, OLD_MARK), "latin1"),
);

const withoutVersion = (config: Bootstrap) => ({ ...config, node: { id: GATEWAY, cluster: GATEWAY } });

describe.each(PROTOCOLS)("over %s", (protocol) => {
  test.each([
    ["the last release's bootstrap keeps its group", withoutVersion, OLD_MARK],
    ["this release's bootstrap, which met an old replica first, gets the new group", undefined, MARK],
  ])("a proxy with %s", async (_, adjust, expected) => {
    const [port, xdsPort] = [await freePort(), await freePort()];
    const pipeline = createTestPipeline();
    const extensions = derive("oldExtensions", pipeline.resources.extensions!, (each) =>
      each.name === FILTER_GROUP.name ? { ...each, ...OLD_GROUP } : each,
    );
    pipeline.change([m.gatewayClass("postern"), m.gateway("main", [m.http(port)])]);
    const old = await startXds({ ...pipeline.resources, extensions }, xdsPort);
    old.server.open();
    const envoy = await startEnvoy(xdsPort, protocol, GATEWAY, adjust);
    await expect.poll(() => reach(port)).toBe(404);
    await old.stop();

    // Filters are sent before routes.
    pipeline.change([m.route("new", [m.rule("/", "nothing")])]);
    (await startXds(pipeline.resources, xdsPort)).server.open();
    await expect.poll(() => reach(port)).toBe(500);
    expect((await envoy.admin("/config_dump")).match(new RegExp(MARK, "gi"))).toEqual([expected]);
  });
});
