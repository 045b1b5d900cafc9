// Refuses a ListenerSet's listeners whose hostname or port belongs to another namespace.
import type { Read } from "../../collection/derive.ts";
import { Problem } from "../../object/problem.ts";
import { type CheckedListener, listenerField } from "../gateway/check-listener.ts";
import type { Ownership } from "./ownership.ts";
import { NOT_OWNED } from "./routes.ts";
import { usesByListener } from "./uses.ts";

/** Returns why the listener's namespace may not have it. A delegated path gives no right to a listener or a certificate. */
export function listenerNotOwned(ownership: Ownership, read: Read, listener: CheckedListener): Problem | undefined {
  if (!ownership.restricts(read, listener.gateway, listener.origin.namespace)) return undefined;
  const message = usesByListener(listener)
    .map((use) => ownership.obstacle(read, use))
    .find(Boolean);
  return message ? new Problem(listenerField(listener), NOT_OWNED, message) : undefined;
}
