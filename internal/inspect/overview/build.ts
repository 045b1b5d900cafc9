// Builds the overview, which `postern status` prints and the dashboard draws, from the objects and their status. It
// reads the collections only when someone asks. Nothing is kept up to date incrementally, so changes cost it nothing.
import type { Collection } from "../../collection/collection.ts";
import type { Graph } from "../../collection/graph.ts";
import { groupBy } from "../../collection/group-by.ts";
import { runAtOnce, type Steps } from "../../collection/slices.ts";
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { isRoute, keyOf, refTo, titleOf } from "../../object/ref.ts";
import type { FileReport } from "../../provider/files/inventory.ts";
import type { Provider } from "../../provider/provider.ts";
import { NGINX_PREFIX } from "../../table/ingress.ts";
import { ANCESTOR_KIND_NAMES, KINDS } from "../../table/kinds.ts";
import { compareText, type Resource, type TrafficPolicy } from "../../table/resources.ts";
import type { AncestorStatus } from "../../translator/status/policy-status.ts";
import type { Translation } from "../../translator/translator.ts";
import { type RouteSelector, routeSelector } from "../selected-routes.ts";
import { type Snapshot, valuesIn } from "../snapshot.ts";
import { describeExpiry, notesNow, type ProblemNote } from "../summary/notes.ts";
import { takenRequestNotes } from "../summary/taken-requests.ts";
import { uncoveredHostnameNotes } from "../summary/uncovered-hostnames.ts";
import { rulesWithoutBackend } from "../summary/rules-without-backend.ts";
import { unreachableRules } from "../summary/unreachable-rules.ts";
import { backendItems } from "./backends.ts";
import { budgetUsages } from "./budgets.ts";
import { ItemProblems } from "./item-problems.ts";
import { type Item, itemOf, listenerId, type Overview, type PolicyItem } from "./model.ts";
import { routeItems, routesIn, routesUnderFaultyPolicies } from "./routes.ts";

const POLICY_KINDS = ["TrafficPolicy" as const, ...ANCESTOR_KIND_NAMES.filter((kind) => kind !== "XBackend")];

/** What an overview is built from. The pipeline has all of it. */
export interface Subject extends Snapshot {
  readonly graph: Graph;
  readonly provider: Provider;
  readonly routes: Translation["routes"];
  readonly budgetMeter: Translation["budgetMeter"];
}

/** `files` is given if the objects are from files. The result has no proxies: `withFleet` adds those. */
export function buildOverview(subject: Subject, files?: FileReport): Overview {
  return runAtOnce(buildInSteps(subject, files));
}

/**
 * Builds the overview as a generator that yields where it may be paused. The collections may change during a pause, so
 * all that is needed of them, except for the counts of endpoints and budgets, is read before the first yield.
 */
export function* buildInSteps(subject: Subject, files?: FileReport): Steps<Overview> {
  const { provider, table, statuses } = subject;
  // A note is either the listeners of a Gateway or ListenerSet, or one problem. `takeItem` below makes an object's item
  // and moves that object's problems into it.
  const notes = notesNow(provider, subject, !!files);
  const problems = new ItemProblems(
    [
      ...notes,
      ...takenRequestNotes(subject),
      ...routesUnderFaultyPolicies(subject),
      ...expiredCertificates(subject),
      ...uncoveredHostnameNotes(subject),
      ...(files ? [] : gatewaysWithoutClass(subject)),
    ],
    files,
  );
  const gatewayOfSet = (key: string): string => {
    const { metadata, spec } = table.listenerSets.get(key) ?? {};
    return `Gateway ${spec && keyOf({ namespace: metadata?.namespace, ...spec.parentRef })}`;
  };
  const listenerOwners = notes
    .filter((note) => "listeners" in note)
    .map(({ ref, listeners }) => ({ kind: ref.kind, key: keyOf(ref), listeners }))
    .sort((a, b) => compareText(a.key, b.key));
  const routes = routesIn(table, subject.routes, problems);

  const gatewayItems = {
    classes: sorted(Array.from(statuses.GatewayClass.entries(), ([key]) => problems.takeItem("GatewayClass", key))),
    gateways: sorted(
      Array.from(statuses.Gateway.entries(), ([key, { addresses = [], conditions }]) => ({
        ...problems.takeItem("Gateway", key),
        // A Gateway is not in `table` if its class names Postern but is not the one that is served. Its status stays
        // pending for ever, so the first condition is shown as a problem.
        ...(!table.gateways.get(key) && { problems: conditions.slice(0, 1).map(({ message }) => message) }),
        class: `GatewayClass ${provider.allGateways.get(key)?.spec.gatewayClassName}`,
        addresses: addresses.map(({ value }) => value),
      })),
    ),
    listenerSets: listenerOwners
      .filter(({ kind }) => kind === "ListenerSet")
      .map(({ kind, key }) => ({ ...problems.takeItem(kind, key), gateway: gatewayOfSet(key) })),
    listeners: listenerOwners.flatMap(({ kind, key, listeners }) =>
      // Only the summary of `postern run` shows `urls`.
      listeners.map(({ name, urls: _, ...listener }) => ({
        ...problems.takeItem("Listener", name, listenerId(`${kind} ${key}`, name)),
        gateway: kind === "Gateway" ? `Gateway ${key}` : gatewayOfSet(key),
        // The Gateway or ListenerSet that defines the listener.
        holder: `${kind} ${key}`,
        ...listener,
      })),
    ),
  };
  const selectedBy = routeSelector(table);
  const policies = sorted([
    ...POLICY_KINDS.flatMap((kind) =>
      policyItems(kind, table[KINDS[kind].collection], statuses[kind], problems, selectedBy),
    ),
    ...annotationItems(subject),
  ]);

  const unreachable = yield* unreachableRules(subject);
  const ofRules = [...unreachable.map(({ problem }) => problem), ...rulesWithoutBackend(subject)];
  problems.addNotes(ofRules.map((problem) => ({ ref: problem.object, problem })));
  const items = yield* routeItems(table, routes, problems);
  const backends = yield* backendItems(table, routes, problems);
  return {
    ...gatewayItems,
    routes: sorted(items),
    backends: sorted(backends),
    policies,
    proxies: [],
    budgets: yield* budgetUsages(subject.budgetMeter),
    others: sorted(problems.takeRest()),
  };
}

function expiredCertificates({ ir }: Snapshot): ProblemNote[] {
  const now = Date.now();
  return valuesIn(ir.certificates)
    .filter(({ expiresAt }) => expiresAt < now)
    .map(({ secretRef: ref, expiresAt }) => {
      const message = `Its certificate ${describeExpiry(expiresAt, now)}, and is in use. Renew it.`;
      return { ref, problem: new Problem(Field.of(ref), "Expired", message) };
    });
}

/**
 * Finds the Gateways whose GatewayClass does not exist, to which no controller gives any status. This is not asked of
 * files, which may only have left the class out.
 */
function gatewaysWithoutClass({ provider }: Subject): ProblemNote[] {
  return [...provider.allGateways.entries()]
    .filter(([, { spec }]) => !provider.inputs.GatewayClass.get(spec.gatewayClassName))
    .map(([, { metadata, spec }]) => {
      const field = Field.of(refTo("Gateway", metadata), "spec", "gatewayClassName");
      const message = `${field} names ${spec.gatewayClassName}, which does not exist. Create it, or correct the name.`;
      return { ref: field.object, problem: new Problem(field, "ClassNotFound", message) };
    });
}

interface PolicySpec extends Pick<TrafficPolicy["spec"], "targetSelectors"> {
  readonly targetRefs?: readonly { readonly kind: string; readonly name: string; readonly sectionName?: string }[];
}

/** Returns an item for each policy that has a status. It has the names of the policy's settings, and never a value. */
function policyItems(
  kind: string,
  policies: Collection<Resource<PolicySpec>>,
  statuses: Collection<AncestorStatus>,
  problems: ItemProblems,
  selectedBy: RouteSelector,
): PolicyItem[] {
  return [...policies.entries()].flatMap(([key, { metadata, spec }]) => {
    if (metadata.source || !statuses.get(key)?.ancestors.length) return [];
    const { targetRefs = [], targetSelectors: _, ...settings } = spec;
    const targets = targetRefs.map(({ kind: targetKind, name, sectionName }) => {
      const id = `${targetKind} ${keyOf({ namespace: metadata.namespace, name })}`;
      return sectionName && ["Gateway", "ListenerSet"].includes(targetKind) ? listenerId(id, sectionName) : id;
    });
    targets.push(...selectedBy({ metadata, spec }).map(titleOf));
    return {
      ...problems.takeItem(kind, key),
      targets: [...new Set(targets)],
      rules: rulesNamed(targetRefs, metadata.namespace),
      settings: Object.keys(settings).sort(),
    };
  });
}

/** Returns the `sectionName`s for each route that is not also targeted whole, or undefined if there are none. */
function rulesNamed(targetRefs: NonNullable<PolicySpec["targetRefs"]>, namespace: string): PolicyItem["rules"] {
  const byRoute = groupBy(targetRefs.filter(isRoute), ({ kind, name }) => titleOf({ kind, namespace, name }));
  const named = [...byRoute]
    .filter(([, refs]) => refs.every(({ sectionName }) => sectionName))
    .map(([id, refs]) => [id, refs.map(({ sectionName }) => sectionName)]);
  return named.length > 0 ? Object.fromEntries(named) : undefined;
}

/** An Ingress's annotations are its policy. The item has their names, and never a value. */
function annotationItems({ table }: Snapshot): PolicyItem[] {
  return [...table.ingresses.entries()].flatMap(([key, { annotations }]) => {
    const names = Object.keys(annotations).filter((name) => name.startsWith(NGINX_PREFIX));
    if (names.length === 0 || !table.ingressRoutes.get(key)) return [];
    const settings = names.map((name) => name.slice(NGINX_PREFIX.length)).sort();
    return { ...itemOf("Annotations", key), targets: [`Ingress ${key}`], settings };
  });
}

function sorted<T extends Item>(items: readonly T[]): T[] {
  return items.toSorted((a, b) => compareText(a.key, b.key) || compareText(a.kind, b.kind));
}
