// Takes from a route the hostnames that its namespace may not use. The route serves its other hostnames.
import { once, uniq } from "es-toolkit";
import type { Read } from "../../collection/derive.ts";
import { groupBy } from "../../collection/group-by.ts";
import type { HttpRule } from "../../ir/http.ts";
import { Field } from "../../object/field.ts";
import { combine, Problem } from "../../object/problem.ts";
import type { ObjectRef } from "../../object/ref.ts";
import type { ObjectMeta } from "../../table/resources.ts";
import type { ParentListener } from "../gateway/listeners.ts";
import { intersect } from "../host/hostnames.ts";
import { type Attached, type Attachment, listenersOf } from "../route/attachment.ts";
import { type Condition, condition } from "../status/conditions.ts";
import { delegationProblem, isWithin } from "./delegations.ts";
import type { Ownership } from "./ownership.ts";
import { useByRoute } from "./uses.ts";

/** The reason of a problem with a hostname or a port that belongs to another namespace. */
export const NOT_OWNED = "HostnameNotOwned";

/** The type of the condition that a route has while only some of its hostnames are refused. */
export const HOSTNAMES_REFUSED = "postern.dev/HostnamesRefused";

/** The type of the condition that a route has while its annotation for delegating paths has a mistake. */
export const DELEGATION_INVALID = "postern.dev/DelegationInvalid";

interface RouteToCheck {
  readonly route: ObjectRef;
  readonly metadata: ObjectMeta;
  /** An Ingress with nothing of its own to serve, such as a canary, has a route without rules that carries its status. */
  readonly isEmpty: boolean;
  /** Whether its own policies change the TLS handshake, which is the same for all the paths of a hostname. */
  readonly asksForCertificates: boolean;
  /** Translates its rules, with those that its own policies add, such as the callback of a login. */
  ownRules(): readonly unknown[];
}

/** Returns the hostnames and listeners that are left, and in `notOwned` what is left out. */
export function keepOwned(
  ownership: Ownership,
  read: Read,
  attached: Attached,
  toCheck: RouteToCheck,
): Attached & { readonly notOwned?: Problem } {
  const { route, metadata } = toCheck;
  const { hostnames, attachments } = attached;
  const listeners = uniq(attachments.flatMap(listenersOf));
  const restricted = listeners.filter(({ gateway }) => ownership.restricts(read, gateway, route.namespace));
  // The routes for ingress-nginx's maps of TCP and UDP services are the operator's, whatever their namespace.
  if (restricted.length === 0 || toCheck.isEmpty || metadata.source?.kind === "ProxyConfig") return attached;

  const staysWithin = delegationCheck(toCheck);
  function obstacle(listener: ParentListener, hostname: string): string | undefined {
    const use = useByRoute(listener, hostname, route.namespace);
    const message = use && ownership.obstacle(read, use);
    const prefixes = message ? ownership.delegatedPaths(read, use) : [];
    if (prefixes.length === 0) return message;
    if (staysWithin(prefixes)) return undefined;
    return `This namespace may serve only ${prefixes.join(" and ")} of ${use?.name}. Keep every match, and the paths of a login, under that, and ask for no client certificate.`;
  }
  const refusals = restricted.flatMap((listener) =>
    hostnames.flatMap((hostname) => {
      const message = obstacle(listener, hostname);
      if (!message) return [];
      return { listener, hostname, problem: new Problem(Field.of(route, "spec", "hostnames"), NOT_OWNED, message) };
    }),
  );
  if (refusals.length === 0) return attached;

  // A route has one list of hostnames. So it first leaves the listeners on which it may use none, and then loses the hostnames
  // that one of the others refuses.
  const refusedOn = groupBy(refusals, ({ listener }) => listener);
  const servedBy = (listener: ParentListener, some: readonly string[]): string[] =>
    some.filter((hostname) => intersect(hostname, listener.hostname));
  const usable = listeners.filter((each) => servedBy(each, hostnames).length > (refusedOn.get(each)?.length ?? 0));
  const lost = new Set(usable.flatMap((listener) => refusedOn.get(listener) ?? []).map(({ hostname }) => hostname));
  const kept = hostnames.filter(
    (hostname) => !lost.has(hostname) && usable.some((each) => intersect(hostname, each.hostname)),
  );
  const notOwned = combine(refusals.map(({ problem }) => problem)) as Problem;
  function narrow(attachment: Attachment): Attachment {
    if (attachment.listenersOrProblem instanceof Problem) return attachment;
    const left = listenersOf(attachment).filter((each) => usable.includes(each) && servedBy(each, kept).length > 0);
    return { ...attachment, listenersOrProblem: left.length > 0 ? left : notOwned };
  }
  return { hostnames: kept.length > 0 ? kept : hostnames, attachments: attachments.map(narrow), notOwned };
}

/** Returns the conditions for a route that is still attached. An Ingress reports its own annotation. */
export function ownershipWarnings(route: ObjectRef, metadata: ObjectMeta, notOwned: Problem | undefined): Condition[] {
  const badDelegation = metadata.source ? undefined : delegationProblem(route, metadata.delegations);
  return [
    ...(notOwned ? [condition(metadata, HOSTNAMES_REFUSED, "True", notOwned)] : []),
    ...(badDelegation ? [condition(metadata, DELEGATION_INVALID, "True", badDelegation)] : []),
  ];
}

/** Returns a function that says whether all the route's effects are under some path prefixes. */
function delegationCheck({ asksForCertificates, ownRules }: RouteToCheck): (prefixes: readonly string[]) => boolean {
  const paths = once(() =>
    (ownRules() as readonly Partial<HttpRule>[]).map(({ match, ranksAs = match }) => ranksAs?.path),
  );
  return (prefixes) => !asksForCertificates && paths().every((path) => path && isWithin(prefixes, path));
}
