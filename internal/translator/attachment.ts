// Which listeners take a route. This is the same for every route kind.
import type { HTTPRouteParentRef as ParentRef } from "../../api/gateway/types.ts";
import type { Read } from "../collection/derive.ts";
import { keyOf } from "../table/resources.ts";
import type { Table } from "../table/table.ts";
import { Problem } from "./conditions.ts";
import type { Referrer } from "./grants.ts";
import { intersect } from "./hostnames.ts";
import type { Parent, ParentListener } from "./listeners.ts";
import { selects } from "./selector.ts";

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
  const gateway = `Gateway ${keyOf({ namespace: parent.namespace, name: ref.name })}`;

  const named = parent.listeners.filter(
    ({ name, port }) => (ref.sectionName ?? name) === name && (ref.port ?? port) === port,
  );
  if (named.length === 0) {
    const known = parent.listeners.map(({ name, port }) => `${name} (port ${port})`).join(", ");
    return new Problem(
      "NoMatchingParent",
      `No listener of ${gateway} has this parentRef's sectionName and port. Choose from ${known}.`,
    );
  }

  const ofKind = named.filter(({ kinds }) => kinds.includes(route.kind));
  if (ofKind.length === 0) {
    const message = `${describe(named, gateway)} takes no ${route.kind}. Choose another, or change its protocol or allowedRoutes.kinds.`;
    return new Problem("NotAllowedByListeners", message);
  }

  const allowed = ofKind.filter(({ namespaces: { from, selector } }) => {
    if (from === "Selector") return selects(selector, read.get(table.namespaces, route.namespace)?.labels ?? {});
    return from === "All" || route.namespace === parent.namespace;
  });
  if (allowed.length === 0) {
    const message =
      `${describe(ofKind, gateway)} takes no routes from namespace ${route.namespace}. ` +
      "Widen its allowedRoutes.namespaces, or give the namespace the labels that it selects.";
    return new Problem("NotAllowedByListeners", message);
  }

  const matching = allowed.filter((listener) => route.hostnames.some((each) => intersect(each, listener.hostname)));
  if (matching.length === 0) {
    const served = allowed.map(({ hostname }) => hostname).join(", ");
    const message = `${describe(allowed, gateway)} serves only ${served}. Add a hostname within that to spec.hostnames.`;
    return new Problem("NoMatchingListenerHostname", message);
  }
  return matching;
}

function describe(listeners: readonly ParentListener[], gateway: string): string {
  return `Listener ${listeners.map(({ name }) => name).join(" or ")} of ${gateway}`;
}
