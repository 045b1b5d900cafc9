// Renders the overview for `postern status`: first the problems, and then a tree from each GatewayClass down to its
// backends. Long lists are cut short, with the items that have problems first.
import { groupBy } from "../../collection/group-by.ts";
import type { Line } from "../explain/sections.ts";
import { describeUsage, fullness } from "./budget-wording.ts";
import {
  type GatewayItem,
  hasProblems,
  type Item,
  itemsIn,
  type ListenerItem,
  type Overview,
  problemsFirst,
  type RouteItem,
  troubledIn,
} from "./model.ts";
import { count, describeBackend, describeListener, describeRulesNamed, percentOf } from "./wording.ts";

/** One line of output, in parts that each have a tone. */
export type Row = readonly Line[];

interface Branch {
  readonly row: Row;
  readonly children?: readonly Branch[];
}

/** How many problems are listed, and how many items of one list: more of them if they have problems. */
const MAX_SHOWN = { problems: 30, troubled: 20, healthy: 8 };

/** With `showAll`, no list is cut short. */
export function renderTree(overview: Overview, showAll: boolean): Row[] {
  // The ids of the items that have a problem, or have one below them in the tree.
  const troubled = troubledIn(overview);
  const backends = new Map(overview.backends.map((backend) => [backend.id, backend]));

  /** Returns the branches for the first few items, and a last one that counts the rest. */
  function fold<T extends Item>(items: readonly T[], noun: string, branchOf: (item: T) => Branch): Branch[] {
    const ordered = problemsFirst(items, troubled);
    const troubledCount = ordered.filter(({ id }) => troubled.has(id)).length;
    const room = showAll ? Infinity : Math.max(MAX_SHOWN.healthy, Math.min(troubledCount, MAX_SHOWN.troubled));
    const state = troubledCount > room ? `${troubledCount - room} with problems` : "with no problems";
    const rest = items.length > room ? [more(`${count(items.length - room, `more ${noun}`)}, ${state}`)] : [];
    return [...ordered.slice(0, room).map(branchOf), ...rest];
  }

  const routeBranch = (route: RouteItem): Branch => ({
    row: rowOf(route, route.id, route.hostnames.join(", ")),
    children: route.rules.flatMap((rule) =>
      // A share is one backendRef of the rule.
      rule.shares.flatMap((share) => {
        const backend = backends.get(share.backend);
        const percent = percentOf(share, rule);
        const ruleLabel = route.rules.length > 1 ? `rule ${rule.name}` : "";
        const weight = percent ? `${percent} of rule ${rule.name}` : ruleLabel;
        const name = share.port ? `${share.backend}:${share.port}` : share.backend;
        const state =
          rule.answer === 500 && backend?.state === "resolved" ? "unused, as the rule answers 500" : undefined;
        return backend ? { row: rowOf(backend, name, weight, state ?? describeBackend(backend)) } : [];
      }),
    ),
  });

  // With thousands of Gateways, a search of every list for each would be quadratic.
  const attached = overview.routes.flatMap((route) =>
    [...new Set(route.listeners)].map((listener) => ({ listener, route })),
  );
  const routesOn = groupBy(attached, ({ listener }) => listener);
  // `holder` is the id of the Gateway or ListenerSet that defines the listener.
  const listenersIn = groupBy(overview.listeners, ({ holder }) => holder);
  const proxiesOf = groupBy(overview.proxies, ({ gateway }) => gateway);
  const setsOf = groupBy(overview.listenerSets, ({ gateway }) => gateway);

  const listenerBranch = (listener: ListenerItem): Branch => ({
    row: rowOf(listener, `Listener ${listener.key}`, describeListener(listener), listener.state),
    children: fold(
      (routesOn.get(listener.id) ?? []).map(({ route }) => route),
      "route",
      routeBranch,
    ),
  });

  const listenerBranches = ({ id }: Item): Branch[] => fold(listenersIn.get(id) ?? [], "listener", listenerBranch);

  function gatewayBranch(gateway: GatewayItem): Branch {
    return {
      row: rowOf(gateway, gateway.id, gateway.addresses.join(", ")),
      children: [
        ...fold(proxiesOf.get(gateway.id) ?? [], "proxy", (proxy) => ({
          row: rowOf(proxy, `Proxy ${proxy.key}`, proxy.state, proxy.replica && `on ${proxy.replica}`),
        })),
        ...listenerBranches(gateway),
        ...fold(setsOf.get(gateway.id) ?? [], "ListenerSet", (set) => ({
          row: rowOf(set, set.id),
          children: listenerBranches(set),
        })),
      ],
    };
  }

  const classes = overview.classes.map((gatewayClass) => ({
    row: rowOf(gatewayClass, gatewayClass.id),
    children: fold(
      overview.gateways.filter((gateway) => gateway.class === gatewayClass.id),
      "Gateway",
      gatewayBranch,
    ),
  }));
  const unattached = overview.routes.filter(({ listeners }) => listeners.length === 0);
  const policies = fold(overview.policies, "policy", (policy) => {
    const targets = policy.targets.map((target) => target + describeRulesNamed(policy, target));
    return { row: rowOf(policy, policy.id, policy.settings.join(", "), `on ${targets.join("; ") || "nothing"}`) };
  });
  const trees = [
    ...classes,
    ...(overview.gateways.length > 0 ? [] : [{ row: [{ text: "No Gateway is served." }] }]),
    ...group("Not attached", fold(unattached, "route", routeBranch)),
    ...group("Policies", policies),
    ...group("Budgets", budgetBranches(overview, showAll)),
  ];
  return [...problemRows(overview, showAll), ...trees.flatMap((tree) => [[], tree.row, ...draw(tree, "")])];
}

/** Lists the namespaces, beginning with those that are nearest to a limit. */
function budgetBranches({ budgets }: Overview, showAll: boolean): Branch[] {
  const ordered = budgets.toSorted((a, b) => fullness(b) - fullness(a));
  const shown = showAll ? ordered : ordered.slice(0, MAX_SHOWN.healthy);
  const branches = shown.map((usage): Branch => {
    const name = `${usage.namespace} on ${usage.gateway}`;
    const facts = `  ${Math.floor(fullness(usage) * 100)}%  ${describeUsage(usage)}`;
    return { row: [{ text: name }, { text: facts.trimEnd(), tone: "detail" }] };
  });
  return shown.length < ordered.length ? [...branches, more(`${ordered.length - shown.length} more`)] : branches;
}

function problemRows(overview: Overview, showAll: boolean): Row[] {
  const rows = itemsIn(overview).flatMap(({ id, place, problems }) =>
    problems.map((problem): Row => [
      { text: `✗ ${id}`, tone: "bad" },
      { text: place ? ` (${place})` : "", tone: "detail" },
      { text: `: ${problem}` },
    ]),
  );
  if (rows.length === 0) return [[{ text: "No problems.", tone: "good" }]];
  const shown = showAll ? rows : rows.slice(0, MAX_SHOWN.problems);
  const rest = shown.length < rows.length ? [more(`${rows.length - shown.length} more`).row] : [];
  return [[{ text: `${count(rows.length, "problem")}:` }], ...shown, ...rest];
}

function rowOf(item: Item, name: string, ...facts: readonly (string | undefined)[]): Row {
  return [
    hasProblems(item) ? { text: `✗ ${name}`, tone: "bad" } : { text: name },
    ...facts.flatMap((fact): Line[] => (fact ? [{ text: `  ${fact}`, tone: "detail" }] : [])),
  ];
}

function more(what: string): Branch {
  return { row: [{ text: `and ${what} (see --all)`, tone: "detail" }] };
}

function group(title: string, children: readonly Branch[]): Branch[] {
  return children.length > 0 ? [{ row: [{ text: title }], children }] : [];
}

/** Returns the rows of a branch's descendants, with the lines that join them. */
function draw({ children = [] }: Branch, indent: string): Row[] {
  return children.flatMap((child, index) => {
    const [joint, below] = index === children.length - 1 ? ["└─ ", "   "] : ["├─ ", "│  "];
    return [[{ text: indent + joint, tone: "detail" }, ...child.row], ...draw(child, indent + below)];
  });
}
