// Decides which listeners of a Gateway or ListenerSet take a route, given one of the route's parentRefs. The rules are the
// Gateway API's, and are the same for every kind of route.
import { uniq } from "es-toolkit";
import type { HTTPRouteParentRef as ParentRef } from "../../../api/gateway/types.ts";
import type { Collection } from "../../collection/collection.ts";
import type { Read } from "../../collection/derive.ts";
import type { Index } from "../../collection/index.ts";
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { type ObjectRef, titleOf } from "../../object/ref.ts";
import { GATEWAY_GROUP } from "../../table/resources.ts";
import type { Table } from "../../table/table.ts";
import { allowsNamespace } from "../gateway/allowed-namespaces.ts";
import type { Parent, ParentListener } from "../gateway/listeners.ts";
import { ANY_HOST, intersect } from "../host/hostnames.ts";
import { type DefaultGateway, parentRefsOf } from "./default-gateways.ts";

export type { ParentRef };

/** One parentRef that names a parent of ours, with the listeners that take the route, or why none does. */
export interface Attachment {
  readonly ref: ParentRef;
  readonly listenersOrProblem: readonly ParentListener[] | Problem;
}

/** A route's distinct hostnames, or `*` if it has none, and its attachments. */
export interface Attached {
  readonly hostnames: readonly string[];
  readonly attachments: readonly Attachment[];
}

/** The fields with which a route of any kind says where it attaches. */
export interface AttachmentSpec {
  readonly parentRefs?: readonly ParentRef[];
  readonly useDefaultGateways?: string;
  readonly hostnames?: readonly string[];
}

interface AttachmentInputs {
  readonly table: Pick<Table, "namespaces">;
  readonly parents: Collection<Parent>;
  readonly defaultGateways: Index<DefaultGateway>;
}

export function listenersOf({ listenersOrProblem }: Attachment): readonly ParentListener[] {
  return listenersOrProblem instanceof Problem ? [] : listenersOrProblem;
}

/**
 * Attaches the route to each of its parents. It skips the parentRefs that name no Gateway or ListenerSet of ours, which
 * may be another controller's.
 */
export function attachToParents(
  { table, parents, defaultGateways }: AttachmentInputs,
  read: Read,
  route: ObjectRef,
  spec: AttachmentSpec,
): Attached {
  const hostnames = spec.hostnames?.length ? uniq(spec.hostnames) : [ANY_HOST];
  const attachments: Attachment[] = [];
  for (const ref of parentRefsOf(defaultGateways, read, route, spec)) {
    if (ref.group !== GATEWAY_GROUP) continue;
    const { kind, namespace = route.namespace, name } = ref;
    const parent = read.get(parents, titleOf({ kind, namespace, name }));
    if (parent) attachments.push({ ref, listenersOrProblem: attach(table, read, route, hostnames, ref, parent) });
  }
  return { hostnames, attachments };
}

/**
 * Gives the listeners of `parent` that take the route. It narrows them by sectionName and port, then by the route's kind,
 * its namespace and its hostnames. If a step leaves none, that step gives the reason for the route's Accepted condition.
 */
function attach(
  table: Pick<Table, "namespaces">,
  read: Read,
  route: ObjectRef,
  hostnames: readonly string[],
  ref: ParentRef,
  parent: Parent,
): ParentListener[] | Problem {
  const { title } = parent;
  const parentRefs = Field.of(route, "spec", "parentRefs");
  // A parent has no listeners here if it is a ListenerSet that its Gateway does not allow, or if they are all over
  // their namespace's resource budget.
  if (parent.listeners.length === 0)
    return new Problem(parentRefs, "NoMatchingParent", `${title} is not attached to its Gateway. See its status.`);

  // A sectionName or a port that is left out selects every listener.
  const selected = parent.listeners.filter(
    ({ name, port }) => (ref.sectionName ?? name) === name && (ref.port ?? port) === port,
  );
  if (selected.length === 0) {
    const choices = parent.listeners.map(({ name, port }) => `${name} (port ${port})`).join(", ");
    const message = `No listener of ${title} has this parentRef's sectionName and port. Choose from ${choices}.`;
    return new Problem(parentRefs, "NoMatchingParent", message);
  }

  const allowingKind = selected.filter(({ kinds }) =>
    kinds.includes(route.kind === "Ingress" ? "HTTPRoute" : route.kind),
  );
  if (allowingKind.length === 0) {
    const message = `${describeListeners(selected, title)} takes no ${route.kind}. Choose another, or change its protocol or allowedRoutes.kinds.`;
    return new Problem(parentRefs, "NotAllowedByListeners", message);
  }

  const allowingNamespace = allowingKind.filter(({ namespaces }) =>
    allowsNamespace(table, read, namespaces, parent.namespace, route.namespace),
  );
  if (allowingNamespace.length === 0) {
    const message =
      `${describeListeners(allowingKind, title)} takes no routes from namespace ${route.namespace}. ` +
      "Widen its allowedRoutes.namespaces, or give the namespace the labels that it selects.";
    return new Problem(parentRefs, "NotAllowedByListeners", message);
  }

  const matchingHostname = allowingNamespace.filter((listener) =>
    hostnames.some((hostname) => intersect(hostname, listener.hostname)),
  );
  if (matchingHostname.length === 0) {
    const served = allowingNamespace.map(({ hostname }) => hostname).join(", ");
    const message = `${describeListeners(allowingNamespace, title)} serves only ${served}. Add a hostname within that to spec.hostnames.`;
    return new Problem(parentRefs.sibling("hostnames"), "NoMatchingListenerHostname", message);
  }
  return matchingHostname;
}

function describeListeners(listeners: readonly ParentListener[], parentTitle: string): string {
  return `Listener ${listeners.map(({ name }) => name).join(" or ")} of ${parentTitle}`;
}
