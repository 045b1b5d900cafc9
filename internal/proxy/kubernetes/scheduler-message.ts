/** The reasons for which a node will never take the pod, however long it waits. */
const NEVER = /(\d+) node\(s\) (?:had untolerated taint|didn't match Pod's node affinity)/g;

/**
 * Whether the scheduler says that one node is cordoned, and that no other is meant for the pod. It counts each node once, as in
 * "0/3 nodes are available: 1 node(s) were unschedulable, 2 node(s) had untolerated taint(s). preemption: ...".
 * Postern has no right to read Nodes, and would have to repeat the scheduler's work if it had.
 */
export function saysOnlyNodeIsCordoned(message: string): boolean {
  const [reasons = ""] = message.split("preemption:");
  const nodes = Number(/^0\/(\d+) nodes are available/.exec(reasons)?.[1]);
  const ruledOut = [...reasons.matchAll(NEVER)].reduce((sum, [, count]) => sum + Number(count), 0);
  return nodes - ruledOut === 1 && reasons.includes(" 1 node(s) were unschedulable");
}
