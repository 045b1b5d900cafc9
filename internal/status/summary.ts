// Status for people at a terminal: what listens where, and what is wrong.
import { isIPv6 } from "node:net";
import type { Collection } from "../collection/collection.ts";
import { type Derivation, derive } from "../collection/derive.ts";
import { expand } from "../collection/expand.ts";
import { NOW } from "../collection/now.ts";
import type { Provider, StatusKind } from "../provider/provider.ts";
import { ANCESTOR_KIND_NAMES, type Gateway, keyOf, ROUTE_KIND_NAMES } from "../table/resources.ts";
import { routesOf } from "../table/table.ts";
import { type Condition, Problem } from "../translator/conditions.ts";
import type { GatewayStatus } from "../translator/gateway-status.ts";
import { HOSTNAMES_LEFT_OUT } from "../translator/budget/copies.ts";
import { BYPASSED, OVERRULED } from "../translator/http/bypasses.ts";
import type { Statuses, Translation } from "../translator/translator.ts";

/** A Gateway's listeners, or one thing that is wrong with an object. */
export type Note = { readonly kind: StatusKind | "Service" | "Secret"; readonly key: string } & (
  | { readonly listeners: readonly ListenerNote[] }
  | { readonly problem: string; readonly reason: string; readonly listener?: string }
);

export interface ListenerNote {
  readonly name: string;
  readonly protocol: string;
  readonly port: number;
  readonly hostname?: string;
  readonly urls: readonly string[];
  readonly attachedRoutes: number;
  readonly state: "ready" | "starting" | "not served";
}

/** These repeat, on a Gateway, what a listener's or another condition says. */
const SUMMARY_REASONS = ["ListenersNotValid", "ListenersNotResolved", "Invalid"];

/** Holds nothing for a route that is well, so printing it costs no more as routes are added. */
export function summarize(provider: Provider, ir: Translation["ir"], statuses: Statuses): Collection<Note> {
  return expand(
    "notes",
    noteSources<Collection<Note[]>>(provider, ir, statuses, true, derive),
    (notes) => notes,
    (note) => [note.kind, note.key, "problem" in note ? note.problem : ""].join(" "),
  );
}

/** The same notes, found once. Nothing is added to the graph. */
export function notesNow(provider: Provider, ir: Translation["ir"], statuses: Statuses, inFiles: boolean): Note[] {
  return noteSources(provider, ir, statuses, inFiles, (_, source, notesOf) =>
    [...source.entries()].flatMap(([key, value]) => notesOf(value, NOW, key) ?? []),
  ).flat();
}

/** `over` applies each kind's function to its collection. */
function noteSources<Notes>(
  { table, allGateways }: Provider,
  { endpoints }: Translation["ir"],
  statuses: Statuses,
  inFiles: boolean,
  over: <T>(name: string, source: Collection<T>, notesOf: Derivation<T, Note[]>) => Notes,
): [Notes, ...Notes[]] {
  const classes = over("classNotes", statuses.GatewayClass, ({ conditions }, _, key) =>
    problems("GatewayClass", key, complaints(conditions)),
  );

  const gateways = over("gatewayNotes", statuses.Gateway, (status, read, key) =>
    holderNotes("Gateway", key, read.get(table.gateways, key)?.spec.listeners, status, status),
  );
  const sets = over("listenerSetNotes", table.listenerSets, ({ metadata, spec }, read, key) => {
    const status = read.get(statuses.ListenerSet, key);
    const parent = read.get(statuses.Gateway, keyOf({ namespace: metadata.namespace, ...spec.parentRef }));
    return status && holderNotes("ListenerSet", key, spec.listeners, status, parent);
  });

  const routes = ROUTE_KIND_NAMES.map((kind) =>
    over(`${kind}Notes`, routesOf(table)[kind], ({ metadata, spec }, read, key) => {
      // The API has no status for a parent that does not exist, which is why such a typo is hard to find.
      const missing = (spec.parentRefs ?? []).flatMap(({ kind: parentKind, namespace = metadata.namespace, name }) => {
        const parent = keyOf({ namespace, name });
        const exists =
          parentKind === "Gateway"
            ? read.get(allGateways, parent)
            : parentKind !== "ListenerSet" || read.get(table.listenerSets, parent);
        return exists
          ? []
          : new Problem(
              "ParentNotFound",
              `spec.parentRefs names ${parentKind} ${parent}, which does not exist. Create it, or correct the name.`,
            );
      });
      const conditions = read.get(statuses[kind], key)?.parents.flatMap((parent) => parent.conditions) ?? [];
      return problems(kind, key, [...missing, ...complaints(conditions)]);
    }),
  );

  const policies = [...ANCESTOR_KIND_NAMES, "TrafficPolicy" as const].map((kind) =>
    over(`${kind}Notes`, statuses[kind], ({ ancestors }, _, key) =>
      problems(kind, key, complaints(ancestors.flatMap(({ conditions }) => conditions))),
    ),
  );
  const services = over("serviceNotes", endpoints, ({ service, addresses }) =>
    service && addresses.length === 0 ? problems("Service", service, [noEndpoints(inFiles)]) : undefined,
  );

  return [classes, gateways, sets, ...routes, ...policies, services];
}

/** `parent` has the addresses. */
function holderNotes(
  kind: "Gateway" | "ListenerSet",
  key: string,
  listeners: Gateway["spec"]["listeners"] | undefined,
  status: GatewayStatus,
  parent: GatewayStatus | undefined,
): Note[] {
  const own = status.conditions.filter(({ reason }) => !SUMMARY_REASONS.includes(reason));
  const ofListeners = status.listeners.flatMap(({ name, conditions }) =>
    complaints(conditions.filter(({ type }) => type !== "Programmed")).map(({ reason, message }) => ({
      kind,
      key,
      listener: name,
      reason,
      problem: `Listener ${name}: ${message}`,
    })),
  );
  return [
    ...(listeners
      ? [{ kind, key, listeners: listenerNotes(listeners, { ...status, addresses: parent?.addresses }) }]
      : []),
    ...problems(kind, key, complaints(own)),
    ...ofListeners,
  ];
}

function noEndpoints(inFiles: boolean): Problem {
  const remedy = inFiles
    ? "For a local server, give it `type: ExternalName` and `externalName: localhost`."
    : "Check that it selects pods, and that they are ready.";
  return new Problem("NoEndpoints", `It has no ready endpoints, so its requests get 503. ${remedy}`);
}

function problems(kind: Note["kind"], key: string, found: readonly Problem[]): Note[] {
  return found.map(({ reason, message }) => ({ kind, key, problem: message, reason }));
}

function complaints(conditions: readonly Condition[]): Condition[] {
  return conditions.filter(({ type, status, reason }) => {
    if (reason === "Pending") return false;
    if (type === "Accepted" || type === "ResolvedRefs") return status !== "True";
    return (
      ["PartiallyInvalid", BYPASSED, OVERRULED, HOSTNAMES_LEFT_OUT].includes(type) ||
      (type === "Programmed" && status === "False")
    );
  });
}

function listenerNotes(listeners: Gateway["spec"]["listeners"], status: GatewayStatus): ListenerNote[] {
  return listeners.map(({ name, protocol, port, hostname }, index) => {
    const { attachedRoutes = 0, conditions = [] } = status.listeners[index] ?? {};
    const programmed = conditions.find(({ type }) => type === "Programmed");
    const urls = (status.addresses ?? []).map(
      ({ value }) => `${protocol.toLowerCase()}://${isIPv6(value) ? `[${value}]` : value}:${port}`,
    );
    const state =
      programmed?.status === "True" ? "ready" : programmed?.reason === "Pending" ? "starting" : "not served";
    return { name, protocol, port, hostname, urls, attachedRoutes, state };
  });
}

export function describeExpiry(expiresAt: number, now: number): string {
  return `${expiresAt < now ? "expired" : "expires"} on ${new Date(expiresAt).toISOString().slice(0, 10)}`;
}
