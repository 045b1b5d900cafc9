// Builds the overview of `postern status` and the dashboard for a tenant, who may see only one namespace (scope.ts). The
// overview is built from the tenant's view, and then each item of another namespace is copied field by field.
import { countBy } from "es-toolkit";
import { groupBy } from "../../collection/group-by.ts";
import type { Steps } from "../../collection/slices.ts";
import { titleOf } from "../../object/ref.ts";
import { buildInSteps, type Subject } from "../overview/build.ts";
import { type BackendItem, type Item, itemOf, type ListenerItem, type Overview } from "../overview/model.ts";
import { parseReceivedKey, parseReceivedTitleKey } from "../received-key.ts";
import { Scope } from "./scope.ts";
import { takingProblems } from "./takings.ts";
import { tenantView } from "./view.ts";

export function* overviewForTenant(subject: Subject, namespace: string): Steps<Overview> {
  const scope = new Scope(namespace, subject.table);
  const takings = groupBy(takingProblems(subject, scope), ({ object }) => titleOf(object));
  const overview = yield* buildInSteps(tenantView(subject, scope));
  const isOwn = ({ key }: Item): boolean => scope.ownsKey(key);
  const { classes, gateways, listenerSets, routes } = overview;

  const attached = countBy(
    routes.flatMap((route) => [...new Set(route.listeners)]),
    (id) => id,
  );
  const listeners = overview.listeners.flatMap((listener) =>
    visibleListener(scope, listener, attached[listener.id] ?? 0),
  );
  // Another namespace's policy is shown if it targets something that the tenant's requests pass.
  const parents = new Set([...gateways, ...listenerSets, ...listeners].map(({ id }) => id));
  const policies = overview.policies.flatMap((policy) => {
    if (isOwn(policy)) return policy;
    const targets = policy.targets.filter((target) => parents.has(target));
    return targets.length > 0 ? { ...itemOf(policy.kind, policy.key), targets, settings: policy.settings } : [];
  });

  return {
    classes,
    gateways,
    listenerSets,
    listeners,
    routes: routes.map((route) => ({
      ...route,
      problems: [...route.problems, ...(takings.get(route.id) ?? []).map(({ message }) => message)],
    })),
    backends: overview.backends.map((backend) => (isOwn(backend) ? backend : foreignBackend(backend))),
    policies,
    proxies: [],
    budgets: overview.budgets.filter((usage) => scope.owns(usage) && parents.has(usage.gateway)),
    others: overview.others.filter(isOwn),
  };
}

function visibleListener(scope: Scope, listener: ListenerItem, attachedRoutes: number): ListenerItem | [] {
  const { id, kind, key, gateway, holder, protocol, port, hostname, state } = listener;
  const holderKey = parseReceivedTitleKey(holder);
  if (scope.ownsKey(holderKey)) return { ...listener, attachedRoutes };
  const holderKind = holder === gateway ? "Gateway" : "ListenerSet";
  if (!scope.seesListener({ kind: holderKind, ...parseReceivedKey(holderKey), section: key })) return [];
  const problems = state === "not served" ? [`It is not served. The status of ${holder} says why.`] : [];
  return { id, kind, key, problems, gateway, holder, protocol, port, hostname, state, attachedRoutes };
}

/** A backend that has no ReferenceGrant for the tenant looks the same whether or not it exists. */
function foreignBackend({ kind, key, state, readyEndpoints, hostname }: BackendItem): BackendItem {
  if (state !== "resolved") return { ...itemOf(kind, key), state: "unused" };
  return { ...itemOf(kind, key), state, readyEndpoints, hostname: hostname && "as its owner has set it" };
}
