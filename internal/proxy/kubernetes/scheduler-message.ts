// Reads the Kubernetes scheduler's message on a pod that it cannot place, to learn whether the only node for the
// proxies is being drained. The default PodDisruptionBudget then allows every eviction, since it would otherwise block
// the drain for ever. Postern has no right to read Nodes, and would have to repeat the scheduler's work if it had, so
// it parses the scheduler's text.
import { sumBy } from "es-toolkit";

/** Matches the reasons for which a node will never take the pod, however long it waits. */
const NODES_RULED_OUT = /(\d+) node\(s\) (?:had untolerated taint|didn't match Pod's node affinity)/g;

/**
 * Whether the scheduler says that one node is cordoned, and that no other is meant for the pod. The scheduler counts
 * each node once, as in "0/3 nodes are available: 1 node(s) were unschedulable, 2 node(s) had untolerated taint(s).
 * preemption: ...".
 */
export function saysOnlyNodeIsCordoned(message: string): boolean {
  const [reasons = ""] = message.split("preemption:");
  const nodes = Number(/^0\/(\d+) nodes are available/.exec(reasons)?.[1]);
  const ruledOut = sumBy([...reasons.matchAll(NODES_RULED_OUT)], ([, count]) => Number(count));
  return nodes - ruledOut === 1 && reasons.includes(" 1 node(s) were unschedulable");
}
