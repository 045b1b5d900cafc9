// Which listeners take a route. This is the same for every route kind.
import type { HTTPRouteParentRef as ParentRef } from "../../api/gateway/types.ts";
import type { Read } from "../collection/derive.ts";
import type { Table } from "../table/table.ts";
import { Problem } from "./conditions.ts";
import type { Referrer } from "./grants.ts";
import { intersect } from "./hostnames.ts";
import type { Parent, ParentListener } from "./listeners.ts";
import { admits } from "./selector.ts";

export type { ParentRef };

export interface Applicant extends Referrer {
  readonly hostnames: readonly string[];
}

/** Narrows the parent's listeners step by step. The step that leaves none gives the reason. */
export function attach(
  table: Table,
  read: Read,
  route: Applicant,
  ref: ParentRef,
  parent: Parent,
): ParentListener[] | Problem {
  const { title } = parent;
  if (parent.listeners.length === 0)
    return new Problem("NoMatchingParent", `${title} is not attached to its Gateway. See its status.`);

  const named = parent.listeners.filter(
    ({ name, port }) => (ref.sectionName ?? name) === name && (ref.port ?? port) === port,
  );
  if (named.length === 0) {
    const known = parent.listeners.map(({ name, port }) => `${name} (port ${port})`).join(", ");
    return new Problem(
      "NoMatchingParent",
      `No listener of ${title} has this parentRef's sectionName and port. Choose from ${known}.`,
    );
  }

  const ofKind = named.filter(({ kinds }) => kinds.includes(route.kind));
  if (ofKind.length === 0) {
    const message = `${describe(named, title)} takes no ${route.kind}. Choose another, or change its protocol or allowedRoutes.kinds.`;
    return new Problem("NotAllowedByListeners", message);
  }

  const allowed = ofKind.filter(({ namespaces }) => admits(table, read, namespaces, parent.namespace, route.namespace));
  if (allowed.length === 0) {
    const message =
      `${describe(ofKind, title)} takes no routes from namespace ${route.namespace}. ` +
      "Widen its allowedRoutes.namespaces, or give the namespace the labels that it selects.";
    return new Problem("NotAllowedByListeners", message);
  }

  const matching = allowed.filter((listener) => route.hostnames.some((each) => intersect(each, listener.hostname)));
  if (matching.length === 0) {
    const served = allowed.map(({ hostname }) => hostname).join(", ");
    const message = `${describe(allowed, title)} serves only ${served}. Add a hostname within that to spec.hostnames.`;
    return new Problem("NoMatchingListenerHostname", message);
  }
  return matching;
}

function describe(listeners: readonly ParentListener[], title: string): string {
  return `Listener ${listeners.map(({ name }) => name).join(" or ")} of ${title}`;
}
