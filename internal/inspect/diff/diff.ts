// Answers `postern diff`: what would a change to the manifests do? It takes the old and the new version, both
// translated, and reports the requests that go elsewhere, the access rules and settings that change, the new problems,
// and the connections and pods that are disturbed. It compares behaviour and not text, by tracing example requests
// through both versions.
import { isDeepStrictEqual } from "node:util";
import type { Problem } from "../../object/problem.ts";
import type { FileProblem } from "../../provider/files/file-problem.ts";
import { compareText } from "../../table/resources.ts";
import { Automata } from "../explain/automaton.ts";
import type { Snapshot } from "../snapshot.ts";
import { Comparison, type Restriction } from "./comparison.ts";
import { type Builders, drainsOf, restartsOf } from "./disruption.ts";
import { entryPointsIn } from "./entry-points.ts";
import { newProblems } from "./new-problems.ts";
import type { Diff } from "./result.ts";
import { Sampler } from "./samples.ts";
import { DiffSide } from "./side.ts";

/** The old or the new manifests, translated. */
export interface Version extends Snapshot {
  /** The keys of the Secrets that were made up for it. */
  readonly assumed?: readonly string[];
  /** What is wrong with its files and its objects. */
  readonly problems: readonly (Problem | FileProblem)[];
  /** The Gateways, routes and TrafficPolicies in the files, by title. A foreign one belongs to no Gateway of Postern's. */
  readonly objects: ReadonlyMap<string, { readonly spec: unknown; readonly isForeign: boolean }>;
}

/** Compares the two versions. `builders` encode Envoy's listeners and plan pods, which this folder does not import. */
export function diff(before: Version, after: Version, builders: Builders, restriction?: Restriction): Diff {
  const automata = new Automata();
  const comparison = new Comparison(
    [new DiffSide(before, automata, new Set(before.assumed)), new DiffSide(after, automata, new Set(after.assumed))],
    new Sampler(automata),
    restriction,
  );
  // An entry point is a scheme, a port and a set of hostnames on one Gateway.
  for (const entryPoint of entryPointsIn([before, after])) comparison.visit(entryPoint);
  const { access, routing, settings, doubts } = comparison.entries();
  return {
    access,
    refused: newProblems(before.problems, after.problems),
    routing,
    settings,
    drains: drainsOf([before, after], builders),
    pods: restartsOf([before, after], builders),
    doubts: [...doubts, ...foreignDoubts(before, after)],
  };
}

/**
 * Warns of changed objects that belong to no Gateway of Postern's. Their Gateway or its class may only be missing from
 * the files. A doubt is a place where the diff may be incomplete.
 */
function foreignDoubts({ objects: oldObjects }: Version, { objects: newObjects }: Version): Diff["doubts"] {
  return [...new Set([...oldObjects.keys(), ...newObjects.keys()])]
    .filter((title) => oldObjects.get(title)?.isForeign || newObjects.get(title)?.isForeign)
    .filter((title) => !isDeepStrictEqual(oldObjects.get(title)?.spec, newObjects.get(title)?.spec))
    .sort(compareText)
    .map((title) => ({
      message: `${title} differs, but belongs to no Gateway of Postern's in these files. If it does in the cluster, add ${title.startsWith("Ingress ") ? "the Gateway and its ProxyConfig," : "the Gateway, --class"} or --cluster.`,
      hosts: [],
    }));
}
