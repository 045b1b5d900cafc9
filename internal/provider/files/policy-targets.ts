// Reads from the objects in manifest files what their TrafficPolicies target, and which routes are protected. This runs
// before the translator, on objects that may be about to be refused or held back, so it cannot use the translator's own
// resolution of targets.
import type { TrafficPolicySpec } from "../../../api/v1alpha1/traffic-policy.ts";
import type { TargetSelector } from "../../../api/v1alpha1/traffic-policy/targets.ts";
import { onceEach } from "../../collection/once-each.ts";
import { isRoute, type ObjectRef, ROUTE_KIND_NAMES, titleOf } from "../../object/ref.ts";
import { idOf, type Manifest } from "./admission/admit.ts";
import { type ContentGuess, mayProtect } from "./content-guess.ts";

/** The objects of all the files, by `idOf`. */
export type Objects = ReadonlyMap<string, Manifest>;

/** A `targetRef` or a `parentRef`, as it is written. */
interface Reference {
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
}

/** The kinds whose requests a TrafficPolicy can protect. */
export const PROTECTABLE_KINDS: readonly string[] = ["Gateway", "ListenerSet", ...ROUTE_KIND_NAMES];

/** What the TrafficPolicies target. */
export interface PolicyTargets {
  /** The ids of the targets that exist. */
  readonly present: ReadonlySet<string>;
  /** The names of the targets that do not. */
  readonly missingNames: readonly string[];
  /** The kinds of route that some policy selects by label. */
  readonly selectedKinds: readonly string[];
}

export function policyTargetsIn(objects: Objects): PolicyTargets {
  const policies = [...objects.values()].filter(({ kind }) => kind === "TrafficPolicy");
  const targets = policies.flatMap((policy) => resolve(policy, targetRefsOf(policy)));
  const missing = targets.filter((target) => !objects.has(titleOf(target)));
  return {
    present: new Set(targets.map(titleOf).filter((id) => objects.has(id))),
    missingNames: [...new Set(missing.map(({ name }) => name))],
    selectedKinds: kindsSelectedBy(policies),
  };
}

/** Any route of these kinds may be a target, since its labels may be the very thing that is edited or misspelt. */
function kindsSelectedBy(policies: readonly Manifest[]): string[] {
  return [...new Set(policies.flatMap(targetSelectorsOf).map(({ kind }) => kind))];
}

/**
 * Returns a function that tells whether a refused route, ListenerSet or Gateway may have had access rules. It is given
 * a guess at the kind and name of a document that failed validation. `placeholders` are the objects that answer 500 in
 * place of such documents.
 */
export function protectionTest(objects: Objects, placeholders: readonly Manifest[]): (guess: ContentGuess) => boolean {
  const policies = [...objects.values(), ...placeholders].filter(
    (object) => object.kind === "TrafficPolicy" && isProtectivePolicy(object),
  );
  const targets = policies.flatMap((policy) => resolve(policy, targetRefsOf(policy)));
  const targetIds = new Set(targets.map(titleOf));
  const selectedKinds = kindsSelectedBy(policies);
  const listenerSetsOfProtectedRoutes = [...objects]
    .filter(
      ([id, object]) =>
        isRoute(object) && (targetIds.has(id) || selectedKinds.includes(object.kind) || hasExternalAuth(object)),
    )
    .flatMap(([, route]) => resolve(route, parentRefsOf(route)))
    .filter(({ kind }) => kind === "ListenerSet");
  const protectedRefs = [...targets, ...listenerSetsOfProtectedRoutes];

  // The namespace is left out, since it may be what is misspelt.
  const protectedNames = new Set(protectedRefs.map(({ kind, name }) => idOf(kind, name)));
  // A document with no valid name may be any protected object that is missing.
  const missingKinds = new Set(protectedRefs.filter((ref) => !objects.has(titleOf(ref))).map(({ kind }) => kind));
  // If a route has only its Gateway's access rules, its requests fall to another route that has those too. That is safe,
  // unless some route skips them.
  const someSkipAccess = policies.some(skipsInheritedAccess);

  return ({ kinds, name, hasExternalAuth: hasFilter }) =>
    kinds.some((kind) => {
      if (!PROTECTABLE_KINDS.includes(kind)) return false;
      if (hasFilter || someSkipAccess || selectedKinds.includes(kind)) return true;
      return name ? protectedNames.has(idOf(kind, name)) : missingKinds.has(kind);
    });
}

/** Whether a policy may keep requests out. A placeholder, which is marked `malformed`, keeps them all out. */
export function isProtectivePolicy(policy: Manifest): boolean {
  return "malformed" in policy || mayProtect(policy.spec);
}

/** Returns the `targetRefs` of an object, which must be a TrafficPolicy. */
export function targetRefsOf({ spec }: Manifest): readonly Reference[] {
  return (spec as TrafficPolicySpec).targetRefs;
}

/** Returns the `targetSelectors` of an object, which must be a TrafficPolicy. */
export function targetSelectorsOf({ spec }: Manifest): readonly TargetSelector[] {
  return (spec as TrafficPolicySpec).targetSelectors ?? [];
}

/** Whether a TrafficPolicy exempts its targets from the access rules above them. */
export function skipsInheritedAccess({ spec }: Manifest): boolean {
  return !!(spec as TrafficPolicySpec).skipInheritedAccess;
}

/** Returns the parents of a route, or the one of a ListenerSet. Other objects have none. */
export function parentRefsOf({ spec }: Manifest): readonly Reference[] {
  const { parentRef, parentRefs = [] } = (spec ?? {}) as { parentRef?: Reference; parentRefs?: Reference[] };
  return parentRef ? [parentRef] : parentRefs;
}

/** Resolves an object's references. One that names no namespace gets the object's own. */
function resolve({ metadata }: Manifest, references: readonly Reference[]): ObjectRef[] {
  return references.map(({ kind, namespace = metadata.namespace ?? "", name }) => ({ kind, namespace, name }));
}

/**
 * Whether a route has an ExternalAuth filter. `onceEach` memoizes this by the route's identity, because while a file
 * has a problem, every edit asks it of every route.
 */
const hasExternalAuth = onceEach((route: Manifest): boolean => JSON.stringify(route.spec).includes('"externalAuth":'));
