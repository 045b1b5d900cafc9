// Makes sure that an error in a manifest file never lets in requests that were meant to be kept out. A refused policy
// would leave its targets open, and the requests of a refused route would fall to a wider rule.
//
// A document is refused if it cannot be parsed or fails validation. Where possible, it is covered by the last good
// version of its object, or else by a placeholder: an object of the same name that answers 500. A document that neither
// covers is "uncovered". At startup, one of those stops Postern. Later, the changes that it may concern are held back.
// A document's `guess` says what its raw text suggests that it was meant to be (content-guess.ts).
import { isDeepStrictEqual } from "node:util";
import { isRoute, titleOf } from "../../object/ref.ts";
import type { Manifest } from "./admission/admit.ts";
import type { FileProblem } from "./file-problem.ts";
import type { RefusedDocument } from "./manifest-file.ts";
import {
  isProtectivePolicy,
  type Objects,
  parentRefsOf,
  PROTECTABLE_KINDS,
  protectionTest,
  skipsInheritedAccess,
  targetRefsOf,
  targetSelectorsOf,
} from "./policy-targets.ts";

/**
 * The kinds whose changes can be held back. Changes to Secrets, Services and endpoints never are, so a password can
 * always be revoked.
 */
const HELD_KINDS = [...PROTECTABLE_KINDS, "TrafficPolicy", "BackendTLSPolicy", "ProxyConfig", "GatewayClass"];

export interface Coverage {
  /** The placeholders to serve, by id. */
  readonly placeholders: Objects;
  /** The refused documents that could still leave something open. */
  readonly uncovered: ReadonlySet<RefusedDocument>;
}

/**
 * Decides which refused documents get a placeholder, and which are uncovered. `objects` has the last good version of
 * each object that was refused, if there ever was one.
 */
export function coverRefused(refused: readonly RefusedDocument[], objects: Objects): Coverage {
  const placeholders = new Map<string, Manifest>();
  const uncovered = new Set<RefusedDocument>();
  if (refused.length === 0) return { placeholders, uncovered };

  const wasProtected = protectionTest(
    objects,
    refused.flatMap(({ placeholder }) => placeholder ?? []),
  );
  for (const document of refused) {
    const { ref, guess, placeholder } = document;
    if (!guess.mayBePolicy && !wasProtected(guess)) continue;
    const id = ref && titleOf(ref);
    const lastGood = id ? (objects.get(id) ?? placeholders.get(id)) : undefined;
    if (lastGood) {
      const isCovered = !guess.mayBePolicy || (placeholder !== undefined && coversAsMuch(lastGood, placeholder));
      if (!isCovered) uncovered.add(document);
    } else if (id && placeholder) placeholders.set(id, placeholder);
    else uncovered.add(document);
  }
  return { placeholders, uncovered };
}

/** Whether the version of a policy that stays in force protects every target that the refused version names or selects. */
function coversAsMuch(lastGood: Manifest, placeholder: Manifest): boolean {
  const targetsOf = (policy: Manifest): unknown[] => [...targetRefsOf(policy), ...targetSelectorsOf(policy)];
  const covered = targetsOf(lastGood);
  return (
    isProtectivePolicy(lastGood) &&
    targetsOf(placeholder).every((wanted) => covered.some((target) => isDeepStrictEqual(target, wanted)))
  );
}

/** A change to an object that must wait until a problem elsewhere is corrected. */
export interface HeldChange {
  readonly id: string;
  /** The new version, or the old one if the change deletes it. */
  readonly object: Manifest;
  readonly cause: FileProblem;
}

/**
 * Returns the changes from `before` to `after` that an uncovered document may concern. It concerns an object if it has
 * that object's name anywhere in its text. If nothing of it can be seen, it concerns every object. A policy
 * with selectors and a route concern each other whatever their names.
 */
export function changesToHold(uncovered: ReadonlySet<RefusedDocument>, before: Objects, after: Objects): HeldChange[] {
  if (uncovered.size === 0) return [];
  // The uncovered documents by each word in their text: those that may be policies, and the rest.
  const policiesByWord = new Map<string, RefusedDocument>();
  const othersByWord = new Map<string, RefusedDocument>();
  for (const document of uncovered) {
    const byWord = document.guess.mayBePolicy ? policiesByWord : othersByWord;
    for (const word of document.guess.words ?? []) byWord.set(word, document);
  }
  const unreadable = [...uncovered].find(({ guess }) => !guess.words);
  const selecting = [...uncovered].find(({ guess }) => guess.mayBePolicy && guess.maySelect);
  const selectable = [...uncovered].find(
    ({ guess }) => !guess.mayBePolicy && guess.kinds.some((kind) => isRoute({ kind })),
  );

  function documentConcerning(object: Manifest): RefusedDocument | undefined {
    const selfAndTargets = [object.metadata, ...(object.kind === "TrafficPolicy" ? targetRefsOf(object) : [])];
    // A policy for a Gateway is also one for its routes.
    const selfAndParents = [object.metadata, ...parentRefsOf(object)];
    return (
      unreadable ??
      (isRoute(object) ? selecting : undefined) ??
      (object.kind === "TrafficPolicy" && targetSelectorsOf(object).length > 0 ? selectable : undefined) ??
      selfAndTargets.map(({ name }) => othersByWord.get(name)).find(Boolean) ??
      selfAndParents.map(({ name }) => policiesByWord.get(name)).find(Boolean)
    );
  }

  const held: HeldChange[] = [];
  for (const [id, object] of new Map([...before, ...after])) {
    if (!HELD_KINDS.includes(object.kind) || isDeepStrictEqual(before.get(id), after.get(id))) continue;
    // A new policy can only refuse more requests, unless it sets `skipInheritedAccess`.
    if (object.kind === "TrafficPolicy" && !before.has(id) && !skipsInheritedAccess(object)) continue;
    const cause = documentConcerning(object)?.problems[0];
    if (cause) held.push({ id, object, cause });
  }
  return held;
}
