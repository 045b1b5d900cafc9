// Answers `postern diff` for a tenant, who may see only one namespace (scope.ts). Both versions are translated with every
// namespace's objects, and each example request is traced through the whole of both. But the examples are made from the
// tenant's own hostnames and matches alone, and it is told only what becomes of those that reach its own rules.
import { isDeepStrictEqual } from "node:util";
import { isRoute } from "../../object/ref.ts";
import type { FileReport } from "../../provider/files/inventory.ts";
import type { Restriction } from "../diff/comparison.ts";
import { diff, type Version } from "../diff/diff.ts";
import type { Builders } from "../diff/disruption.ts";
import type { Diff } from "../diff/result.ts";
import { DiffSide } from "../diff/side.ts";
import { Automata } from "../explain/automaton.ts";
import type { Trace } from "../explain/trace.ts";
import type { Subject } from "../overview/build.ts";
import { valuesIn } from "../snapshot.ts";
import { MERGED_INGRESS } from "./merged-ingresses.ts";
import { ownProblems } from "./own-problems.ts";
import { OwnRules, withoutOthersSecrets } from "./own-rules.ts";
import { Scope } from "./scope.ts";
import { takingProblems } from "./takings.ts";
import { tenantView } from "./view.ts";

/** One version of the whole cluster. */
interface Translated extends Subject, Pick<Version, "assumed"> {
  readonly report: FileReport;
}

interface Side {
  readonly version: Version;
  readonly rules: OwnRules;
  /** Traces requests through every namespace's rules. */
  readonly whole: DiffSide;
}

const TAKEN_BY_OTHERS =
  "Some requests for the changed rules are not this namespace's, so other requests for those rules may differ unseen.";
const AFFECTS_OTHERS =
  "Routes of other namespaces depend on what changes. What becomes of their requests is not shown.";

export function diffForTenant(before: Translated, after: Translated, namespace: string, builders: Builders): Diff {
  const scope = new Scope(namespace, before.table, after.table);
  const automata = new Automata();
  const sideOf = (translated: Translated): Side => {
    const rules = new OwnRules(translated, scope);
    const view = tenantView(translated, scope, rules);
    const problems = [...translated.report.problems, ...ownProblems(view, scope), ...takingProblems(translated, scope)];
    const whole = new DiffSide({ ...view, ir: translated.ir }, automata);
    return { version: { ...view, assumed: translated.assumed, problems, objects: new Map() }, rules, whole };
  };
  const sides = [sideOf(before), sideOf(after)] as const;

  const restriction: Restriction = {
    isVisible: ({ hostname }) => scope.hostnames.has(hostname),
    visibleTraces({ gateway, listener: port }, request, alone, doubt) {
      const listener = (alone[0] ?? alone[1])?.listener;
      if (!listener) return alone;
      const visibleTrace = (index: 0 | 1): Trace => {
        const { rules, whole } = sides[index];
        const trace = rules.visibleTrace(whole.trace(gateway, port, request) ?? { listener, request, branches: [] });
        const chain = trace.chain && withoutOthersSecrets(scope, trace.chain);
        return { ...trace, listener: alone[index]?.listener ?? listener, chain };
      };
      const traces = [visibleTrace(0), visibleTrace(1)] as const;
      // `alone` has the traces as they would be with no other namespace. This example then stood for a real change.
      const isLost = traces.every(({ answer }) => answer?.status === "withheld");
      if (isLost && !isDeepStrictEqual(fingerprintIn(sides[0], alone[0]), fingerprintIn(sides[1], alone[1])))
        doubt(TAKEN_BY_OTHERS);
      return traces;
    },
  };
  const result = diff(sides[0].version, sides[1].version, builders, restriction);

  const kept = dependents(sides[1].whole, scope);
  const affectsOthers = [...dependents(sides[0].whole, scope)].some((each) => !kept.has(each));
  const messages = [
    ...(affectsOthers ? [AFFECTS_OTHERS] : []),
    ...Array.from(scope.mergedIngresses, (key) => `Ingress ${key} is not compared. ${MERGED_INGRESS}`),
  ];
  return { ...result, doubts: [...result.doubts, ...messages.map((message) => ({ message, hosts: [] }))] };
}

function fingerprintIn({ whole }: Side, trace: Trace | undefined): string[] {
  const host = trace?.host;
  return host && !trace.answer ? trace.branches.map(({ rule }) => whole.fingerprintOf(host, rule)) : [];
}

/** Returns a fingerprint for each rule of another namespace that is on the tenant's listener or has its backend. */
function dependents(side: DiffSide, scope: Scope): Set<string> {
  const { ir } = side.snapshot;
  const fingerprints = new Set<string>();
  for (const host of valuesIn(ir.virtualHosts)) {
    const { gateway } = host;
    for (const rule of host.rules) {
      if (!isRoute(rule.origin) || scope.owns(rule.origin) || rule.readAs) continue;
      const hasOwnBackend = (rule.action.type === "forward" ? rule.action.shares : []).some(({ backend = "" }) => {
        const target = side.backend(gateway, backend)?.target;
        return !!target && target.type !== "pool" && scope.owns(target.ref);
      });
      if (hasOwnBackend || scope.ownsKey(gateway) || scope.owns(host.origin))
        fingerprints.add(JSON.stringify([gateway, host.auth, side.fingerprintOf(host, rule)]));
    }
  }
  for (const proxy of valuesIn(ir.tcpProxies))
    if (scope.ownsKey(proxy.gateway) && !scope.owns(proxy.origin)) fingerprints.add(JSON.stringify(proxy));
  return fingerprints;
}
