import { expect, test } from "vitest";
import { saysOnlyNodeIsCordoned } from "./scheduler-message.ts";

test.each([
  [1, "1 node(s) were unschedulable", true],
  [2, "1 node(s) had untolerated taint {node-role.kubernetes.io/control-plane: }, 1 node(s) were unschedulable", true],
  [
    14,
    "1 node(s) were unschedulable, 11 node(s) didn't match Pod's node affinity/selector, 2 node(s) had untolerated taint(s)",
    true,
  ],
  [1, "1 Insufficient cpu", false],
  [2, "1 Insufficient memory, 1 node(s) were unschedulable", false],
  [2, "2 node(s) were unschedulable", false],
  [2, "2 node(s) had untolerated taint(s)", false],
])("with %i nodes, %s: %s", (nodes, reasons, expected) => {
  const preemption = `preemption: 0/${nodes} nodes are available: ${nodes} Preemption is not helpful for scheduling.`;
  expect(saysOnlyNodeIsCordoned(`0/${nodes} nodes are available: ${reasons}. ${preemption}`)).toBe(expected);
});
