// Reads the status of all objects into notes: which listeners each Gateway has, and what is wrong. It adds the problems
// for which the Gateway API has no status, such as a parent that does not exist. `postern run` prints the notes as they
// change, and `check`, `diff` and the overview get their problems from them.
import { isIPv6 } from "node:net";
import type { Collection } from "../../collection/collection.ts";
import { type Derivation, derive, type Read } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { UNTRACKED_READ } from "../../collection/untracked-read.ts";
import type { Snapshot } from "../snapshot.ts";
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { keyOf, type ObjectRef, refTo, ROUTE_KIND_NAMES, titleOf } from "../../object/ref.ts";
import type { Provider } from "../../provider/provider.ts";
import { ANCESTOR_KIND_NAMES } from "../../table/kinds.ts";
import type { Gateway, ObjectMeta } from "../../table/resources.ts";
import { routesByKind } from "../../table/table.ts";
import { HOSTNAMES_LEFT_OUT } from "../../translator/budget/copies.ts";
import { BYPASSED, OVERRULED } from "../../translator/host/http/bypasses.ts";
import { LOCKED } from "../../translator/policy/traffic/locks.ts";
import { DELEGATION_INVALID, HOSTNAMES_REFUSED } from "../../translator/ownership/routes.ts";
import type { ParentRef } from "../../translator/route/attachment.ts";
import { type Condition, problemIn } from "../../translator/status/conditions.ts";
import { type GatewayStatus, UNSUPPORTED_ENVOY } from "../../translator/status/gateway-status.ts";

export type Note = ListenersNote | ProblemNote;

/** The listeners of a Gateway or a ListenerSet. */
interface ListenersNote {
  readonly ref: ObjectRef;
  readonly listeners: readonly ListenerNote[];
}

/** One condition that reports something wrong, or something wrong for which the API has no status. */
export interface ProblemNote {
  /** The object that reports it. Its section is set if a listener does. */
  readonly ref: ObjectRef;
  readonly problem: Problem;
}

/**
 * Returns the note's message in a form that can follow the name of its object,
 * so it names the listener if there is one.
 */
export function messageOf({ ref, problem }: ProblemNote): string {
  return ref.section === undefined ? problem.message : `Listener ${ref.section}: ${problem.message}`;
}

/** Returns a note's problem as one of the object that reports it, with `messageOf` for its message. */
export function reportedProblem(note: ProblemNote): Problem {
  const { reason, severity } = note.problem;
  return new Problem(Field.of(note.ref), reason, messageOf(note), severity);
}

/** One listener, as it is printed. */
export interface ListenerNote {
  readonly name: string;
  readonly protocol: string;
  readonly port: number;
  readonly hostname?: string;
  /** One for each of the Gateway's addresses. */
  readonly urls: readonly string[];
  readonly attachedRoutes: number;
  readonly state: "ready" | "starting" | "not served";
}

/** A Gateway's conditions with these reasons only repeat what a listener's or another condition says. */
const SUMMARY_REASONS = ["ListenersNotValid", "ListenersNotResolved", "Invalid"];

/**
 * Returns the notes as a collection that follows changes. It holds nothing for a route that is well, so printing it
 * costs no more as routes are added.
 */
export function summarize(provider: Provider, snapshot: Snapshot): Collection<Note> {
  // `derive` is a cached map over a collection: it reruns for an object when that changes, or anything that it got
  // through `read` does. `expand` flattens the lists of notes into one collection, under the key that the last argument
  // gives. See collection/collection.ts.
  return expand(
    "notes",
    noteSources<Collection<Note[]>>(provider, snapshot, /* inFiles */ true, derive),
    (notes) => notes,
    (note) => `${titleOf(note.ref)} ${"problem" in note ? messageOf(note) : ""}`,
  );
}

/**
 * Returns the notes of this moment, computed once and not kept up to date. `inFiles` chooses remedies that suit files
 * over those for a cluster.
 */
export function notesNow(provider: Provider, snapshot: Snapshot, inFiles: boolean): Note[] {
  return noteSources(provider, snapshot, inFiles, (_, source, notesOf) =>
    [...source.entries()].flatMap(([key, value]) => notesOf(value, UNTRACKED_READ, key) ?? []),
  ).flat();
}

/**
 * Defines the notes of each kind once, for both `summarize` and `notesNow`. `collect` applies a function to every value
 * of a collection, either incrementally (`derive`) or once. The result has the notes of each kind, by object.
 */
function noteSources<Notes>(
  { allGateways, inputs }: Provider,
  { table, ir: { endpoints }, statuses }: Snapshot,
  inFiles: boolean,
  collect: <T>(name: string, source: Collection<T>, notesOf: Derivation<T, Note[]>) => Notes,
): [Notes, ...Notes[]] {
  const classes = collect("classNotes", statuses.GatewayClass, ({ conditions }, _, name) =>
    problemsIn({ kind: "GatewayClass", namespace: "", name }, conditions),
  );

  const gateways = collect("gatewayNotes", statuses.Gateway, (status, read, key) => {
    const gateway = read.get(allGateways, key);
    // `allGateways` has every Gateway, and `table.gateways` only those of a class that Postern serves.
    const listeners = read.get(table.gateways, key)?.spec.listeners;
    return gateway && listenerOwnerNotes(refTo("Gateway", gateway.metadata), listeners, status, status);
  });
  const sets = collect("listenerSetNotes", table.listenerSets, ({ metadata, spec }, read, key) => {
    const status = read.get(statuses.ListenerSet, key);
    const parent = read.get(statuses.Gateway, keyOf({ namespace: metadata.namespace, ...spec.parentRef }));
    if (!status || metadata.source) return undefined;
    return listenerOwnerNotes(refTo("ListenerSet", metadata), spec.listeners, status, parent);
  });

  const parentExists =
    (read: Read) =>
    (parent: ObjectRef): boolean => {
      if (parent.kind === "Gateway") return !!read.get(allGateways, keyOf(parent));
      return parent.kind !== "ListenerSet" || !!read.get(table.listenerSets, keyOf(parent));
    };
  const routes = ROUTE_KIND_NAMES.map((kind) =>
    collect(`${kind}Notes`, routesByKind(table)[kind], ({ metadata, spec }, read, key) => {
      if (metadata.source) {
        // The first route of an Ingress has the problems of all the objects that were made from it.
        const problems = kind === "Ingress" ? read.get(statuses.Ingress, key)?.problems : undefined;
        return problems?.map((problem) => ({ ref: problem.object, problem }));
      }
      const ref = refTo(kind, metadata);
      const missing = missingParents(ref, spec.parentRefs ?? [], parentExists(read));
      const conditions = read.get(statuses[kind], key)?.parents.flatMap((parent) => parent.conditions) ?? [];
      return [...missing.map((problem) => ({ ref, problem })), ...problemsIn(ref, conditions)];
    }),
  );

  const policies = [...ANCESTOR_KIND_NAMES, "TrafficPolicy" as const].map((kind) =>
    collect(`${kind}Notes`, statuses[kind], ({ ancestors }, read, key) => {
      const policy = read.get<{ metadata: ObjectMeta }>(inputs[kind], key);
      return (
        policy &&
        problemsIn(
          refTo(kind, policy.metadata),
          ancestors.flatMap(({ conditions }) => conditions),
        )
      );
    }),
  );
  const services = collect("serviceNotes", endpoints, ({ service, addresses }) =>
    service && addresses.length === 0 ? [noEndpoints(refTo("Service", service), inFiles)] : undefined,
  );

  return [classes, gateways, sets, ...routes, ...policies, services];
}

/**
 * Returns a problem for each parentRef that names nothing. The API has no status for a parent that does not exist,
 * which is why such a typo is hard to find.
 */
function missingParents(
  route: ObjectRef,
  parentRefs: readonly ParentRef[],
  exists: (parent: ObjectRef) => boolean,
): Problem[] {
  return parentRefs
    .map(({ kind, namespace = route.namespace, name }) => ({ kind, namespace, name }))
    .filter((parent) => !exists(parent))
    .map((parent) => {
      const message = `spec.parentRefs names ${titleOf(parent)}, which does not exist. Create it, or correct the name.`;
      return new Problem(Field.of(route, "spec", "parentRefs"), "ParentNotFound", message);
    });
}

/** Returns the notes of a Gateway or a ListenerSet. `parent` is the status of the Gateway, which has the addresses. */
function listenerOwnerNotes(
  ref: ObjectRef,
  listeners: Gateway["spec"]["listeners"] | undefined,
  status: GatewayStatus,
  parent: GatewayStatus | undefined,
): Note[] {
  const ownConditions = status.conditions.filter(({ reason }) => !SUMMARY_REASONS.includes(reason));
  const ofListeners = status.listeners.flatMap(({ name, conditions }) =>
    problemsIn(
      { ...ref, section: name },
      conditions.filter(({ type }) => type !== "Programmed"),
    ),
  );
  return [
    ...(listeners ? [{ ref, listeners: listenerNotes(listeners, { ...status, addresses: parent?.addresses }) }] : []),
    ...problemsIn(ref, ownConditions),
    ...ofListeners,
  ];
}

function noEndpoints(ref: ObjectRef, inFiles: boolean): ProblemNote {
  const remedy = inFiles
    ? "For a local server, give it `type: ExternalName` and `externalName: localhost`."
    : "Check that it selects pods, and that they are ready.";
  return {
    ref,
    problem: new Problem(Field.of(ref), "NoEndpoints", `It has no ready endpoints, so its requests get 503. ${remedy}`),
  };
}

function problemsIn(ref: ObjectRef, conditions: readonly Condition[]): ProblemNote[] {
  const faults = conditions.filter(reportsProblem);
  // A policy's Accepted condition repeats its ResolvedRefs, and adds what becomes of its targets.
  const isRepeated = ({ type, message }: Condition): boolean =>
    type === "ResolvedRefs" && faults.some((other) => other.message.startsWith(`${message} `));
  return faults.filter((each) => !isRepeated(each)).map((condition) => ({ ref, problem: problemIn(ref, condition) }));
}

/** The types of condition that an object has only while something is wrong. */
const PROBLEM_TYPES = [
  "PartiallyInvalid",
  BYPASSED,
  OVERRULED,
  HOSTNAMES_LEFT_OUT,
  HOSTNAMES_REFUSED,
  DELEGATION_INVALID,
  UNSUPPORTED_ENVOY,
];

function reportsProblem({ type, status, reason }: Condition): boolean {
  if (reason === "Pending") return false;
  if (reason === LOCKED) return true;
  if (type === "Accepted" || type === "ResolvedRefs") return status !== "True";
  return type === "Programmed" ? status === "False" : PROBLEM_TYPES.includes(type);
}

function listenerNotes(listeners: Gateway["spec"]["listeners"], status: GatewayStatus): ListenerNote[] {
  return listeners.map(({ name, protocol, port, hostname }, index) => {
    const { attachedRoutes = 0, conditions = [] } = status.listeners[index] ?? {};
    const programmed = conditions.find(({ type }) => type === "Programmed");
    const urls = (status.addresses ?? []).map(
      ({ value }) => `${protocol.toLowerCase()}://${isIPv6(value) ? `[${value}]` : value}:${port}`,
    );
    return { name, protocol, port, hostname, urls, attachedRoutes, state: listenerState(programmed) };
  });
}

function listenerState(programmed: Condition | undefined): ListenerNote["state"] {
  if (programmed?.status === "True") return "ready";
  return programmed?.reason === "Pending" ? "starting" : "not served";
}

/** Returns text such as "expires on 2030-01-31". */
export function describeExpiry(expiresAt: number, now: number): string {
  return `${expiresAt < now ? "expired" : "expires"} on ${new Date(expiresAt).toISOString().slice(0, 10)}`;
}
