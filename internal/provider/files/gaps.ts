// A gap is what a refused document would leave open: the targets of a policy, or the paths of a protected route, which
// fall to a wider rule. A stand-in closes it if there is one. Otherwise the start stops, or later the changes wait.
import { isDeepStrictEqual } from "node:util";
import type { TrafficPolicySpec } from "../../../api/v1alpha1/traffic-policy.ts";
import { keyOf, ROUTE_KIND_NAMES } from "../../table/resources.ts";
import { idOf, type Manifest } from "./admission/admit.ts";
import { type Clues, mayProtect } from "./clues.ts";
import type { Refusal } from "./manifest-file.ts";
import type { Mistake } from "./mistake.ts";

type Objects = ReadonlyMap<string, Manifest>;

interface Reference {
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
}

const ROUTE_KINDS: readonly string[] = ROUTE_KIND_NAMES;
const TARGET_KINDS = ["Gateway", "ListenerSet", ...ROUTE_KINDS];
/** Secrets, Services and endpoints are not among these, so that a password can always be revoked. */
const HELD_KINDS = [...TARGET_KINDS, "TrafficPolicy", "BackendTLSPolicy", "ProxyConfig", "GatewayClass"];

/** `objects` has the last good version of each object that was refused. `gaps` are the refusals that remain open. */
export function closeGaps(refusals: readonly Refusal[], objects: Objects): { standIns: Objects; gaps: Set<Refusal> } {
  const standIns = new Map<string, Manifest>();
  const gaps = new Set<Refusal>();
  if (refusals.length === 0) return { standIns, gaps };

  const isProtected = protectionIn(
    objects,
    refusals.flatMap(({ standIn }) => standIn ?? []),
  );
  for (const refusal of refusals.filter(({ clues }) => clues.mayBePolicy || isProtected(clues))) {
    const { id, clues, standIn } = refusal;
    const lastGood = id ? (objects.get(id) ?? standIns.get(id)) : undefined;
    if (!lastGood && id && standIn) standIns.set(id, standIn);
    else if (!lastGood || (clues.mayBePolicy && !(standIn && coversAsMuch(lastGood, standIn)))) gaps.add(refusal);
  }
  return { standIns, gaps };
}

/** Whether the version of a policy that stays in force has all that the refused one was to cover. */
function coversAsMuch(lastGood: Manifest, standIn: Manifest): boolean {
  const targets = targetsOf(lastGood);
  return (
    ("malformed" in lastGood || mayProtect(lastGood.spec)) &&
    targetsOf(standIn).every((target) => targets.some((each) => isDeepStrictEqual(each, target)))
  );
}

/** Tells whether a refused route, ListenerSet or Gateway had access rules. */
function protectionIn(objects: Objects, standIns: readonly Manifest[]): (clues: Clues) => boolean {
  const policies = [...objects.values(), ...standIns].filter(
    (each) => each.kind === "TrafficPolicy" && ("malformed" in each || mayProtect(each.spec)),
  );
  const targets = policies.flatMap((policy) => within(policy, targetsOf(policy)));
  const targeted = new Set(targets.map(({ id }) => id));
  const sets = [...objects]
    .filter(([id, object]) => ROUTE_KINDS.includes(object.kind) && (targeted.has(id) || hasExternalAuth(object)))
    .flatMap(([, route]) => within(route, parentsOf(route)))
    .filter(({ kind }) => kind === "ListenerSet");
  // Names leave out the namespace, which may be what is misspelt. An object with no valid name may be any that is missing.
  const names = new Set([...targets, ...sets].map(({ kind, name }) => idOf(kind, name)));
  const missingKinds = new Set([...targets, ...sets].filter(({ id }) => !objects.has(id)).map(({ kind }) => kind));
  // A route that has only its Gateway's access rules is lost to another with the same, unless that one skips them.
  const someSkip = policies.some(skipsAccess);

  return ({ kinds, name, hasExternalAuth: hasFilter }) =>
    kinds
      .filter((kind) => TARGET_KINDS.includes(kind))
      .some((kind) => hasFilter || someSkip || (name ? names.has(idOf(kind, name)) : missingKinds.has(kind)));
}

export interface PolicyTargets {
  readonly present: ReadonlySet<string>;
  readonly missingNames: readonly string[];
}

/** What the TrafficPolicies target: the ids of the objects that are there, and the names of those that are not. */
export function policyTargetsIn(objects: Objects): PolicyTargets {
  const policies = [...objects.values()].filter(({ kind }) => kind === "TrafficPolicy");
  const targets = policies.flatMap((policy) => within(policy, targetsOf(policy)));
  return {
    present: new Set(targets.map(({ id }) => id).filter((id) => objects.has(id))),
    missingNames: [...new Set(targets.filter(({ id }) => !objects.has(id)).map(({ name }) => name))],
  };
}

/** Adds the id of what each of an object's references names. */
function within({ metadata }: Manifest, references: readonly Reference[]): (Reference & { id: string })[] {
  return references.map((each) => ({
    ...each,
    id: idOf(each.kind, keyOf({ namespace: metadata.namespace, ...each })),
  }));
}

/** The objects that differ from `before` and that some gap may concern, each with that gap's first mistake. */
export function changesToHold(
  gaps: ReadonlySet<Refusal>,
  before: Objects,
  after: Objects,
): { id: string; cause: Mistake }[] {
  if (gaps.size === 0) return [];
  const byWord = new Map<string, Refusal>();
  const byWordOfPolicy = new Map<string, Refusal>();
  for (const gap of gaps) {
    for (const word of gap.clues.words ?? []) (gap.clues.mayBePolicy ? byWordOfPolicy : byWord).set(word, gap);
  }
  const unseen = [...gaps].find(({ clues }) => !clues.words);

  return [...new Map([...before, ...after])].flatMap(([id, object]) => {
    if (!HELD_KINDS.includes(object.kind) || isDeepStrictEqual(before.get(id), after.get(id))) return [];
    const isPolicy = object.kind === "TrafficPolicy";
    // A new policy can only close more.
    if (isPolicy && !before.has(id) && !skipsAccess(object)) return [];
    const own = [object.metadata, ...(isPolicy ? targetsOf(object) : [])];
    const gap =
      unseen ??
      own.map(({ name }) => byWord.get(name)).find(Boolean) ??
      // A policy for a Gateway is also one for its routes.
      [object.metadata, ...parentsOf(object)].map(({ name }) => byWordOfPolicy.get(name)).find(Boolean);
    const [cause] = gap?.mistakes ?? [];
    return cause ? { id, cause } : [];
  });
}

function targetsOf({ spec }: Manifest): readonly Reference[] {
  return (spec as TrafficPolicySpec).targetRefs;
}

function skipsAccess({ spec }: Manifest): boolean {
  return !!(spec as TrafficPolicySpec).skipInheritedAccess;
}

function parentsOf({ spec }: Manifest): readonly Reference[] {
  const { parentRef, parentRefs = [] } = (spec ?? {}) as { parentRef?: Reference; parentRefs?: Reference[] };
  return parentRef ? [parentRef] : parentRefs;
}

/** While a file has a mistake, every edit asks this of every route. */
const HAS_EXTERNAL_AUTH = new WeakMap<Manifest, boolean>();

function hasExternalAuth(route: Manifest): boolean {
  const has = HAS_EXTERNAL_AUTH.get(route) ?? JSON.stringify(route.spec).includes('"externalAuth":');
  HAS_EXTERNAL_AUTH.set(route, has);
  return has;
}
