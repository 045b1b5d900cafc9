import { expect, test } from "vitest";
import { assignAddresses } from "./address-assignment.ts";

const report = { ports: {}, addresses: ["192.0.2.1", "192.0.2.2"], clusterAddresses: ["10.96.0.9"] };
const any = (routability = "") => ({ routability });

test.each([
  [[], ["192.0.2.1 ", "192.0.2.2 "], undefined],
  [[any("Cluster"), any()], ["10.96.0.9 Cluster", "192.0.2.1 "], undefined],
  [[any(), { ...any(), value: "192.0.2.1" }], ["192.0.2.2 ", "192.0.2.1 "], undefined],
  [[any("testing.x-k8s.io/sentinel")], ["192.0.2.1 testing.x-k8s.io/sentinel"], undefined],
  [[any("Cluster"), any("Cluster")], ["10.96.0.9 Cluster"], "PartiallyAssigned"],
  [[any("example.com/private")], [], "NotAssigned"],
  [[{ ...any(), value: "192.0.2.3" }], ["192.0.2.1 ", "192.0.2.2 "], "NotAssigned"],
])("%j gets %j", (requests, expected, reason) => {
  const { addresses, shortfall } = assignAddresses(
    { kind: "Gateway", namespace: "default", name: "main" },
    requests,
    report,
  );
  expect([addresses?.map(({ value, routability }) => `${value} ${routability}`), shortfall?.reason]).toEqual([
    expected,
    reason,
  ]);
});
