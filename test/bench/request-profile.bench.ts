// Where a request's time goes. Envoy's binary has no symbols to sample, so this takes Postern's configuration apart instead.
// Each Envoy lacks one more part than the one before, and the gain is that part's cost.
import { type DescMessage, fromBinary } from "@bufbuild/protobuf";
import { test } from "vitest";
import { bootstrap } from "../../internal/xds/encode/bootstrap.ts";
import { messageToJson, RESOURCE_SCHEMAS } from "../../internal/xds/encode/json.ts";
import { freePort } from "../support/ports.ts";
import { GATEWAY } from "../support/xds.ts";
import { CASES } from "./data-path-cases.ts";
import { quantile, report } from "./measure.ts";
import { type Contestant, prepare, slowerPercent, startEnvoy, takeTurns } from "./throughput.ts";

type Json = ReturnType<typeof JSON.parse>;

/** Removes, at any depth, the fields and the named filters that match. */
function without(pattern: RegExp, config: Json): Json {
  return JSON.parse(JSON.stringify(config), (key, value) => {
    // Envoy refuses a route's chain that has no filters.
    if (pattern.test(key) || value?.filter_chain?.filters?.length === 0) return undefined;
    return Array.isArray(value) ? value.filter((each) => !pattern.test(each.name ?? "")) : value;
  });
}

const PARTS: Record<string, Record<string, RegExp>> = {
  none: {
    "the filter that removes unsafe trailers": /^postern\.trailers$/,
    "the loggers for live traffic and for the proxy's own answers": /^envoy\.access_loggers\.(open_telemetry|stats)$/,
    "the filters that are disabled": /^postern\./,
    "retries of failed connections": /^retry_policy$/,
    "removing forged headers": /^(early_header_mutation_extensions|request_headers_to_remove)$/,
    "X-Forwarded-For, and checks of the path and the Host": /^(use_remote_address|normalize_path|headers)$/,
  },
  "size cap and header": { "the size cap": /^postern\.size_limit$/, "the header": /^response_headers_to_add$/ },
  "IP list and limit at two levels": {
    "the policies' counters": /\/postern\.(started|passed)$/,
    "the limits, and setting and removing their headers": /\/postern\.limits(_done)?$|_limit_1s$/,
    "the IP lists": /\/postern\.ip$/,
  },
  "JWT with its keys in the policy": {
    "the script that looks for a second token": /_find$/,
    "the exact check of the audience": /_claims$/,
    "recording the user": /_user$|^claim_to_headers$/,
    "keeping the claims": /^(normalize_)?payload_in_metadata$/,
    "the policy's counters": /\/postern\.(started|passed)$/,
  },
};

/** Puts what xDS would deliver into the bootstrap, where it can be edited. */
function staticConfig({ pipeline }: Awaited<ReturnType<typeof prepare>>): Json {
  const all = (type: keyof typeof RESOURCE_SCHEMAS): Json[] => {
    const schema: DescMessage = RESOURCE_SCHEMAS[type];
    return [...pipeline.resources[type]!.entries()].map(([, { body }]) =>
      messageToJson(schema, fromBinary(schema, body)),
    );
  };
  const [listener] = all("listeners");
  const manager = listener.filter_chains[0].filters[0].typed_config;
  manager.route_config = all("routes").find(({ name }) => name === manager.rds.route_config_name);
  for (const filter of manager.http_filters)
    filter.typed_config ??= all("extensions").find(({ name }) => name === filter.name).typed_config;
  const [cluster] = all("clusters");
  const clusters = [{ ...cluster, type: "STATIC", load_assignment: all("endpoints")[0] }];
  const base = bootstrap({ gateway: GATEWAY, xdsPort: 1, protocol: "delta" }) as object;
  const config = { ...base, static_resources: { listeners: [listener], clusters } };
  return without(/^(dynamic_resources|rds|config_discovery|eds_cluster_config|postern_traffic)$/, config);
}

test.each(Object.entries(PARTS))("the parts of a request's cost, with the policy %s", async (policy, parts) => {
  const stage = await prepare(CASES[policy]!);
  let config = staticConfig(stage);
  const envoys: Contestant[] = [];
  for (const pattern of [/^nothing$/, ...Object.values(parts)]) {
    config = without(pattern, config);
    const port = await freePort();
    config.static_resources.listeners[0].address.socket_address.port_value = port;
    envoys.push(await startEnvoy(config, port, stage.headers));
  }
  const theirs = await stage.startByHand();
  await takeTurns([...envoys, theirs], stage.headers);

  const microseconds = envoys.map(({ perCpuSecond }) => perCpuSecond.map((rate) => 1e6 / rate));
  const lossOf = ({ perCpuSecond }: Contestant) => slowerPercent(perCpuSecond, theirs.perCpuSecond);
  report({ policy, requestMicroseconds: quantile(microseconds[0]!), slowerPercent: lossOf(envoys[0]!) });
  for (const [index, part] of Object.keys(parts).entries()) {
    const gains = microseconds[index]!.map((each, turn) => each - microseconds[index + 1]![turn]!);
    report({ policy, part, microseconds: quantile(gains), slowerPercentWithout: lossOf(envoys[index + 1]!) });
  }
});
