// Finds the policy whose `maxRequestSize` a rule has. The IR holds only the number.
import type { HttpRule } from "../../ir/http.ts";
import { bytesOfSize } from "../../translator/policy/traffic/settings/http.ts";
import { titleOfPolicy } from "../ingress-names.ts";
import type { Snapshot } from "../snapshot.ts";

/** Returns the policy's title, or that of the Ingress that it was made from. Undefined if the rule has no limit. */
export function sizeLimitSource({ table }: Snapshot, { policies = [], maxRequestBytes }: HttpRule): string | undefined {
  const limits = policies.flatMap((key) => {
    const size = table.trafficPolicies.get(key)?.spec.maxRequestSize;
    return size === undefined ? [] : { key, bytes: bytesOfSize(size) };
  });
  // A rule has no number of its own while the Gateway's holds, and the Gateway's policies come first. Of those, the oldest wins.
  const source = maxRequestBytes === undefined ? limits[0] : limits.findLast(({ bytes }) => bytes === maxRequestBytes);
  return source && titleOfPolicy(table, source.key);
}
