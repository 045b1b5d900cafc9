// Records which identity headers a backend trusts. A backend that gets a header such as X-User from an access rule on
// one route believes it on every request, so host/http/identity-headers.ts removes it on the routes that do not verify it.
import type { Target } from "../../ir/backend.ts";
import { titleOf } from "../../object/ref.ts";
import { RESERVED_HEADER } from "../policy/access/headers.ts";
import { TOKEN } from "../route/http/header-changes.ts";

/** A header that a backend takes for a verified identity. */
export interface TrustedHeader {
  /** Which backend trusts it, as one of the keys that `backendIdentities` returns. */
  readonly backend: string;
  /** In lower case. */
  readonly header: string;
}

/** Matches the headers that are never removed: they also carry credentials, or the proxy sets them on every request. */
const NEVER_REMOVED = /^(authorization|cookie|forwarded|x-forwarded-(for|host|port|prefix)|x-real-ip|x-request-id)$/;

/**
 * Returns a record for each pair of a backend and an identity header that it gets. Pass only backends whose backendRef
 * has been resolved, so that no route's author can have headers removed for a backend that it may not route to.
 */
export function headersTrustedBy(targets: readonly Target[], headers: readonly string[]): TrustedHeader[] {
  return headers
    .map((name) => name.toLowerCase())
    .filter((name) => TOKEN.test(name) && !NEVER_REMOVED.test(name) && !RESERVED_HEADER.test(name))
    .flatMap((header) => targets.flatMap(backendIdentities).map((backend) => ({ backend, header })));
}

/**
 * Returns the keys under which a backend's trusted headers are recorded, such as "Service default/web". All the ports
 * of a Service count as one backend, and so do all of a namespace's objects that name one external host and port. A
 * pool, which joins several backends in one cluster, has the keys of all its members.
 */
export function backendIdentities(target: Target | undefined): string[] {
  if (!target) return [];
  if (target.type === "pool") return target.members.flatMap((member) => backendIdentities(member.target));
  const title = titleOf(target.ref);
  return target.type === "dns" ? [title, `${target.ref.namespace} ${target.hostname}:${target.port}`] : [title];
}
