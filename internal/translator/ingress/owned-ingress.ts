// Applies hostname ownership (../ownership) to Ingresses. The Ingresses of a host are put together before they become routes,
// and one's annotations can change the others' paths. So a host is taken out of an Ingress that may not use it before that.
import type { Read } from "../../collection/derive.ts";
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { keyOf, refTo } from "../../object/ref.ts";
import { GATEWAY_GROUP } from "../../table/resources.ts";
import { ANY_HOST } from "../host/hostnames.ts";
import { isWithin } from "../ownership/delegations.ts";
import type { Ownership } from "../ownership/ownership.ts";
import { NOT_OWNED } from "../ownership/routes.ts";
import type { Use, WrittenRoute } from "../ownership/uses.ts";
import { trimSlash } from "../route/http/matches.ts";
import type { AnnotationName } from "./annotations/table.ts";
import type { IngressController } from "./controller.ts";
import type { ParsedIngress } from "./parsed-ingress.ts";
import { hostsOf, wwwTwinOf } from "./servers.ts";

/** The annotations that change other Ingresses' paths on the same host. An Ingress for a delegated path may have none. */
const HOST_WIDE: readonly AnnotationName[] = [
  "use-regex",
  "rewrite-target",
  "server-alias",
  "server-snippet",
  "app-root",
  "from-to-www-redirect",
  "auth-tls-secret",
  "ssl-passthrough",
  "canary",
];

/** Returns an Ingress as a route with all the hostnames that it would answer for. */
export function asWrittenRoute(ingress: ParsedIngress, { gateways }: IngressController): WrittenRoute | undefined {
  const { metadata, values } = ingress;
  const hosts = hostsOf(ingress).map((host) => host || ANY_HOST);
  const twins = values["from-to-www-redirect"] ? hosts.flatMap((host) => wwwTwinOf(host) ?? []) : [];
  const parentRefs = gateways.map((gateway) => ({ group: GATEWAY_GROUP, kind: "Gateway", ...gateway }));
  const hostnames = [...hosts, ...(values["server-alias"] ?? []), ...twins];
  return hosts.length > 0 ? { metadata, spec: { parentRefs, hostnames } } : undefined;
}

/** What a namespace may do with a host on all the Gateways of a controller. */
export class HostRights {
  constructor(
    private readonly ownership: Ownership,
    private readonly read: Read,
    private readonly controller: IngressController,
  ) {}

  /** Says why the namespace does not own the host. */
  obstacle(namespace: string, host: string): string | undefined {
    return this.#uses(namespace, host)
      .map((use) => this.ownership.obstacle(this.read, use))
      .find(Boolean);
  }

  /** Whether the namespace owns the host, or has been delegated a prefix of the path. */
  mayServe(namespace: string, host: string, path: string): boolean {
    const { ownership, read } = this;
    return this.#uses(namespace, host).every(
      (use) =>
        !ownership.obstacle(read, use) ||
        isWithin(ownership.delegatedPaths(read, use), { type: "prefix", value: trimSlash(path) }),
    );
  }

  #uses(claimant: string, host: string): Use[] {
    return this.controller.gateways.map((gateway) => ({ gateway: keyOf(gateway), name: host || ANY_HOST, claimant }));
  }
}

/** Returns the Ingress without the hosts that its namespace does not own, apart from their delegated paths. */
export function withOwnedHosts(ingress: ParsedIngress, rights: HostRights): ParsedIngress {
  const { metadata, values } = ingress;
  const { namespace } = metadata;
  const obstacles = new Map(hostsOf(ingress).map((host) => [host, rights.obstacle(namespace, host)]));
  if (![...obstacles.values()].some(Boolean)) return ingress;

  const hostWide = HOST_WIDE.find((name) => values[name]);
  const messages = new Set(ingress.rules.length === 0 ? obstacles.values() : []);
  const rules = ingress.rules.flatMap((rule) => {
    const { host } = rule;
    if (!obstacles.get(host)) return rule;
    const paths = rule.paths.filter(({ path }) => rights.mayServe(namespace, host, path));
    if (paths.length === 0 || paths.length < rule.paths.length) messages.add(obstacles.get(host));
    if (paths.length > 0 && hostWide)
      messages.add(
        `${hostWide} holds for all of ${host}, of which this namespace has only some paths. Remove it, or use an HTTPRoute.`,
      );
    return paths.length > 0 && !hostWide ? { host, paths } : [];
  });
  const field = Field.of(refTo("Ingress", metadata), "spec", "rules");
  return {
    ...ingress,
    rules,
    // Without rules, a default backend would be for every host.
    defaultBackend: rules.length > 0 ? ingress.defaultBackend : undefined,
    delegatedHosts: rules.map(({ host }) => host).filter((host) => obstacles.get(host)),
    problems: [
      ...ingress.problems,
      ...[...messages].map((message) => new Problem(field, NOT_OWNED, message as string)),
    ],
  };
}
