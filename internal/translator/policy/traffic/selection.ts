// Finds the routes that each TrafficPolicy selects by their labels. The work is done for each route, against the
// selectors of its namespace, so a new route or label reruns no other route. A route gets its policies in the same batch
// in which it is translated, and so is never served without them.
import { SELECTABLE_KINDS, type TargetSelector } from "../../../../api/v1alpha1/traffic-policy/targets.ts";
import type { Collection } from "../../../collection/collection.ts";
import { derive, type Read } from "../../../collection/derive.ts";
import { asSources, expand } from "../../../collection/expand.ts";
import { Index } from "../../../collection/index.ts";
import { keyIn } from "../../../ir/keys.ts";
import { selectsRoute } from "../../../ir/label-selector.ts";
import { Field } from "../../../object/field.ts";
import { Problem } from "../../../object/problem.ts";
import { isSameObject, keyOf, type ObjectRef, refTo, type RouteKindName, titleOf } from "../../../object/ref.ts";
import { oldestFirst } from "../../../table/resources.ts";
import { routesByKind, type Table } from "../../../table/table.ts";
import type { Attachment } from "../targets.ts";
import type { CheckedPolicy } from "./checked-policy.ts";
import { isUnsafeToLeaveOut } from "./target-policy.ts";

/** The most policies with selectors in one namespace. It bounds the work and the memory that each route takes. */
export const MAX_SELECTING_POLICIES = 64;

/** One policy's selection of one route. */
export interface SelectedRoute {
  /** The key of the policy. */
  readonly policy: string;
  readonly route: ObjectRef & { readonly kind: RouteKindName };
  /** The policy is past `MAX_SELECTING_POLICIES`, and only closes the route. */
  readonly isOverLimit?: boolean;
}

/** The key of a `SelectedRoute`. */
export function selectionKey(policy: string, route: ObjectRef): string {
  return keyIn(policy, titleOf(route));
}

interface PolicySelectors extends Omit<SelectedRoute, "route"> {
  readonly selectors: readonly TargetSelector[];
}

export class RouteSelection {
  /** The policies that have selectors, by "namespace/name". */
  readonly policies: Collection<CheckedPolicy>;
  /** By `selectionKey`. */
  readonly routes: Collection<SelectedRoute>;
  /** The same with each policy in full, but without the routes that the policy's `targetRefs` name too. */
  readonly attachments: Collection<Attachment<CheckedPolicy>>;
  /** By namespace, the selectors that are in force. */
  readonly #selectors: Collection<readonly PolicySelectors[]>;

  constructor(table: Table, policies: Collection<CheckedPolicy>) {
    this.policies = expand(
      "selectingPolicies",
      [policies],
      (policy) => (policy.spec.targetSelectors ? [policy] : []),
      ({ metadata }) => keyOf(metadata),
    );
    const byNamespace = new Index(this.policies, ({ metadata }) => metadata.namespace);
    const namespaces = expand("selectingNamespaces", [this.policies], ({ metadata }) => [metadata.namespace], String);
    this.#selectors = derive("namespaceSelectors", namespaces, (namespace, read) =>
      selectorsInForce(read.lookup(byNamespace, namespace)),
    );

    const ofEachKind = SELECTABLE_KINDS.map((kind) =>
      derive(`selected${kind}s`, routesByKind(table)[kind], ({ metadata, labels }, read) => {
        // A route that was made from an Ingress is no object of its owner's.
        const candidates = metadata.source ? undefined : read.get(this.#selectors, metadata.namespace);
        const selected = candidates?.filter(({ selectors }) => selectsRoute(selectors, kind, labels));
        const route = { kind, namespace: metadata.namespace, name: metadata.name };
        return selected?.length ? selected.map(({ selectors: _, ...rest }) => ({ ...rest, route })) : undefined;
      }),
    );
    this.routes = expand<SelectedRoute[], SelectedRoute>(
      "selectedRoutes",
      asSources(ofEachKind),
      (list) => list,
      ({ policy, route }) => selectionKey(policy, route),
    );
    this.attachments = derive("selectedAttachments", this.routes, ({ policy: key, route, isOverLimit }, read) => {
      const policy = read.get(policies, key) as CheckedPolicy;
      if (isOverLimit) return { target: route, policy: { ...policy, settings: [], fault: tooManySelecting(policy) } };
      return namesWhole(policy, route) ? undefined : { target: route, policy };
    });
  }

  /** Returns why a policy's selectors are not in force, if they are not. */
  problemOf(read: Read, policy: CheckedPolicy): Problem | undefined {
    const { metadata } = policy;
    const own = read.get(this.#selectors, metadata.namespace)?.find((each) => each.policy === keyOf(metadata));
    return own && !own.isOverLimit ? undefined : tooManySelecting(policy);
  }
}

/** Whether a policy's `targetRefs` name the whole of a route. */
export function namesWhole({ targets }: CheckedPolicy, route: ObjectRef): boolean {
  return targets.some((target) => target.section === undefined && isSameObject(target, route));
}

/**
 * Returns the selectors of a namespace's oldest policies. Those past the limit are not evaluated. So if one of them is
 * unsafe to leave out, it closes every route of the kinds that it selects.
 */
function selectorsInForce(policies: CheckedPolicy[]): PolicySelectors[] {
  const byAge = policies.sort((a, b) => oldestFirst(a.metadata, b.metadata));
  const inForce = byAge
    .slice(0, MAX_SELECTING_POLICIES)
    .map(({ metadata, spec }) => ({ policy: keyOf(metadata), selectors: spec.targetSelectors ?? [] }));
  const unsafe = byAge.slice(MAX_SELECTING_POLICIES).filter(isUnsafeToLeaveOut);
  const closing = SELECTABLE_KINDS.flatMap((kind) => {
    const oldest = unsafe.find(({ spec }) => spec.targetSelectors?.some((selector) => selector.kind === kind));
    return oldest ? { policy: keyOf(oldest.metadata), selectors: [{ kind }], isOverLimit: true } : [];
  });
  return [...inForce, ...closing];
}

function tooManySelecting(policy: CheckedPolicy): Problem {
  const { metadata } = policy;
  const effect = isUnsafeToLeaveOut(policy)
    ? "all its routes of the kinds that this one selects are closed"
    : "this one selects nothing";
  return new Problem(
    Field.of(refTo("TrafficPolicy", metadata), "spec", "targetSelectors"),
    "TooManyPolicies",
    `Namespace ${metadata.namespace} has ${MAX_SELECTING_POLICIES} older TrafficPolicies with targetSelectors, which is the limit, so ${effect}. Merge some of them, or use targetRefs.`,
  );
}
