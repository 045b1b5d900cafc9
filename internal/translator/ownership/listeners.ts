// Refuses a ListenerSet's listeners whose hostname or port belongs to another namespace. A delegated path gives no right to a
// listener or a certificate.
import type { Read } from "../../collection/derive.ts";
import { Problem } from "../../object/problem.ts";
import { type CheckedListener, excluded, listenerField } from "../gateway/check-listener.ts";
import type { ObjectMeta } from "../../table/resources.ts";
import type { Ownership } from "./ownership.ts";
import { NOT_OWNED } from "./routes.ts";
import { usesByListener } from "./uses.ts";

interface ListenersOfSet {
  readonly metadata: ObjectMeta;
  readonly gateway: string;
  readonly listeners: readonly CheckedListener[];
}

export function withOwnedListeners(ownership: Ownership, read: Read, set: ListenersOfSet): ListenersOfSet {
  const { gateway, metadata } = set;
  // The listeners for ingress-nginx's maps of TCP and UDP services are the operator's, whatever their namespace.
  if (!ownership.restricts(read, gateway, metadata.namespace) || metadata.source?.kind === "ProxyConfig") return set;
  const listeners = set.listeners.map((listener): CheckedListener => {
    const message = usesByListener(listener)
      .map((use) => ownership.obstacle(read, use))
      .find(Boolean);
    return message ? excluded(listener, new Problem(listenerField(listener), NOT_OWNED, message)) : listener;
  });
  return { ...set, listeners };
}
