// A snapshot as a tenant may see it. Its collections list only what is in the tenant's `Scope`, so the code that answers
// an operator can run on it and meet nothing else. Looking up a name still finds any object, since the tenant's own
// objects may refer to it.
import { mapValues } from "es-toolkit";
import type { Collection } from "../../collection/collection.ts";
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { keyOf, refTo } from "../../object/ref.ts";
import type { Provider } from "../../provider/provider.ts";
import { BYPASSED, OVERRULED } from "../../translator/host/http/bypasses.ts";
import type { Condition } from "../../translator/status/conditions.ts";
import type { GatewayStatus } from "../../translator/status/gateway-status.ts";
import type { IngressStatus } from "../../translator/status/ingress-status.ts";
import type { Statuses } from "../../translator/status/statuses.ts";
import type { TrafficPolicyStatus } from "../../translator/status/traffic-policy-status.ts";
import type { Subject } from "../overview/build.ts";
import { parseReceivedKey } from "../received-key.ts";
import { type Snapshot, valuesIn } from "../snapshot.ts";
import { MERGED_INGRESS } from "./merged-ingresses.ts";
import { OwnRules, visibleListener } from "./own-rules.ts";
import type { Scope } from "./scope.ts";

/** Returns the subject with its objects, status and IR narrowed to the scope. `rules` picks the rules of its hosts. */
export function tenantView(subject: Subject, scope: Scope, rules = new OwnRules(subject, scope)): Subject {
  const { provider, table, statuses } = subject;
  const own = <Value>(collection: Collection<Value>): Collection<Value> =>
    listing(collection, (_, key) => scope.ownsKey(key));
  const parents = <Value>(kind: string, collection: Collection<Value>): Collection<Value> =>
    listing(collection, (_, key) => scope.seesParent(kind, key));

  const gateways = parents("Gateway", provider.allGateways);
  const classes = new Set(valuesIn(gateways).map(({ spec }) => spec.gatewayClassName));
  const parentStatuses = <Status extends GatewayStatus>(kind: string, all: Collection<Status>): Collection<Status> =>
    changing(parents(kind, all), (status, key) => (scope.ownsKey(key) ? status : withoutMessages(status)));

  return {
    graph: subject.graph,
    // It measures every namespace, and overview.ts picks the tenant's.
    budgetMeter: subject.budgetMeter,
    routes: mapValues(subject.routes, (collection) => own<unknown>(collection)) as Subject["routes"],
    provider: Object.create(provider, { allGateways: { value: gateways } }) as Provider,
    table: {
      // The table's indexes have no `entries`, and are only asked for names.
      ...(mapValues(table, (part) => ("entries" in part ? own<unknown>(part) : part)) as Snapshot["table"]),
      gateways: parents("Gateway", table.gateways),
      listenerSets: parents("ListenerSet", table.listenerSets),
      ingressRoutes: changing(own(table.ingressRoutes), (route) => {
        const hostnames = route.spec.hostnames?.filter((hostname) => scope.hostnames.has(hostname));
        return scope.isMerged(route.metadata) ? { ...route, spec: { ...route.spec, hostnames, rules: [] } } : route;
      }),
      trafficPolicies: listing(table.trafficPolicies, ({ metadata }) => scope.reliesOn(metadata.namespace)),
    },
    statuses: {
      ...(mapValues(statuses, (collection) => own<unknown>(collection)) as Statuses),
      GatewayClass: changing(
        listing(statuses.GatewayClass, (_, name) => classes.has(name)),
        (status) => ({ ...status, conditions: [] }),
      ),
      Gateway: parentStatuses("Gateway", statuses.Gateway),
      ListenerSet: parentStatuses("ListenerSet", statuses.ListenerSet),
      Ingress: changing(own(statuses.Ingress), (status, key) =>
        scope.mergedIngresses.has(key) ? mergedStatus(status, key) : status,
      ),
      TrafficPolicy: changing(own(statuses.TrafficPolicy), (status, key) => policyStatus(status, scope.ownsKey(key))),
    },
    ir: visibleIr(subject, scope, rules),
    tenant: { namespace: scope.namespace, ir: subject.ir },
  };
}

function visibleIr({ ir }: Snapshot, scope: Scope, rules: OwnRules): Snapshot["ir"] {
  const isOnGateway = ({ gateway }: { readonly gateway: string }): boolean => scope.seesParent("Gateway", gateway);
  const hosts = listing(
    ir.virtualHosts,
    (host) => scope.hostnames.has(host.hostname) && isOnGateway(host) && scope.seesListener(host.origin),
  );
  return {
    ...(mapValues(ir, (collection) => listing<unknown>(collection, () => false)) as Snapshot["ir"]),
    gateways: listing(ir.gateways, (_, key) => scope.seesParent("Gateway", key)),
    listeners: changing(listing(ir.listeners, isOnGateway), (listener) => visibleListener(ir, scope, listener)),
    virtualHosts: changing(hosts, (host) => rules.hostOf(host)),
    backends: listing(ir.backends, ({ target }) => target.type !== "pool" && scope.owns(target.ref)),
    endpoints: listing(ir.endpoints, ({ service }) => !!service && scope.ownsKey(keyOf(service))),
    certificates: listing(ir.certificates, ({ secret }) => scope.owns(parseReceivedKey(secret))),
  };
}

/** Returns a view of a collection whose `entries` has only some of them. */
export function listing<T>(collection: Collection<T>, isListed: (value: T, key: string) => boolean): Collection<T> {
  function* entries(): Iterable<[string, T]> {
    for (const entry of collection.entries()) if (isListed(entry[1], entry[0])) yield entry;
  }
  return Object.create(collection, {
    get: { value: (key: string) => collection.get(key) },
    entries: { value: entries },
  }) as Collection<T>;
}

/** Returns a view of a collection in which each value is changed. */
export function changing<T>(collection: Collection<T>, change: (value: T, key: string) => T): Collection<T> {
  function get(key: string): T | undefined {
    const value = collection.get(key);
    return value && change(value, key);
  }
  const entries = (): [string, T][] => Array.from(collection.entries(), ([key, value]) => [key, change(value, key)]);
  return Object.create(collection, { get: { value: get }, entries: { value: entries } }) as Collection<T>;
}

/** Keeps of another namespace's Gateway or ListenerSet only whether it, and each of its listeners, is served. */
function withoutMessages<Status extends GatewayStatus>(status: Status): Status {
  const message = "It is not served. Its own status says why.";
  const programmed = (conditions: readonly Condition[]): Condition[] =>
    conditions.filter(({ type }) => type === "Programmed").map((condition) => withMessage(condition, message));
  return {
    ...status,
    conditions: programmed(status.conditions),
    listeners: status.listeners.map((listener) => ({ ...listener, conditions: programmed(listener.conditions) })),
  };
}

/** Puts one problem in place of an Ingress's own. It is an error if any of those is. */
function mergedStatus(status: IngressStatus, key: string): IngressStatus {
  const severity = status.problems?.some((problem) => problem.severity === "error") ? "error" : "warning";
  const field = Field.of(refTo("Ingress", parseReceivedKey(key)));
  const parents = status.parents.map((parent) => ({ ...parent, conditions: [] }));
  return { ...status, parents, problems: [new Problem(field, "MergedWithOthers", MERGED_INGRESS, severity)] };
}

/** The conditions of a TrafficPolicy that list the rules of routes, which may be any namespace's. */
const ABOUT_ROUTES: Readonly<Record<string, string>> = {
  [BYPASSED]: "Some rule may take requests from the rules that it protects, without its checks.",
  [OVERRULED]:
    "A newer rule of another namespace is kept from the requests that it protects. If that rule should get them, " +
    "list its path in spec.exemptPaths, or its namespace in spec.exemptNamespaces.",
};

function policyStatus(status: TrafficPolicyStatus, isOwn: boolean): TrafficPolicyStatus {
  function shown(condition: Condition): Condition {
    const message = ABOUT_ROUTES[condition.type];
    return message ? withMessage(condition, message) : condition;
  }
  const ancestors = status.ancestors.map((ancestor) => ({
    ...ancestor,
    conditions: isOwn ? ancestor.conditions.map(shown) : [],
  }));
  return { ...status, ancestors };
}

function withMessage({ type, status, reason, observedGeneration, problem }: Condition, message: string): Condition {
  return { type, status, reason, observedGeneration, message, problem: problem?.with({ message }) };
}
