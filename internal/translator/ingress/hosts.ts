// Indexes Ingresses by their hosts, so that each host's Ingresses are put together once (servers.ts), and answers the questions
// that one Ingress has about other hosts.
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { keyIn } from "../../ir/keys.ts";
import { keyOf, type NamespacedName } from "../../object/ref.ts";
import { type HTTPRoute, oldestFirst } from "../../table/resources.ts";
import type { ProvidedTable } from "../../table/table.ts";
import type { Ownership } from "../ownership/ownership.ts";
import { literalStartOf, trimSlash } from "../route/http/matches.ts";
import type { IngressContext } from "./context.ts";
import type { IngressController } from "./controller.ts";
import { allowsRoutesFrom, type ParsedIngress } from "./parsed-ingress.ts";
import { HostRights } from "./owned-ingress.ts";
import { hostsOf, isDelegated, rewrites, type ServerPart, serverParts, wwwTwinOf } from "./servers.ts";

/** An Ingress under one of its hosts. */
interface Claim {
  readonly hostKey: string;
  readonly hostname: string;
  readonly ingress: ParsedIngress;
}

/** A path that leads to a Service unchanged. `service` is left out if it does anything else. */
interface PlainPath {
  readonly path: string;
  readonly isExact: boolean;
  /** Set if `path` is a pattern: the plain text that all its matches begin with. */
  readonly start?: string;
  readonly service?: ReturnType<IngressContext["serviceBehind"]>;
}

export class IngressHosts {
  /** Every host of which some Ingress has more than delegated paths, by class and hostname. */
  readonly #hosts: Collection<string>;
  readonly #hostsWithTls: Collection<string>;
  readonly #claimsByHost: Index<Claim>;
  /** Each Ingress's part of each of its hosts, by the Ingress's key and the hostname. */
  readonly #parts: Collection<ServerPart>;
  /** HTTPRoutes by their first hostname. */
  readonly #routesByHost: Index<HTTPRoute>;

  constructor(
    private readonly table: ProvidedTable,
    ingresses: Collection<ParsedIngress>,
    private readonly ownership: Ownership,
  ) {
    const claims = expand("ingressClaims", [ingresses], claimsOf, ({ hostKey, ingress }) =>
      keyIn(hostKey, keyOf(ingress.metadata)),
    );
    const claimsByHost = new Index(claims, ({ hostKey }) => hostKey);
    const hosts = expand(
      "ingressHosts",
      [claims],
      ({ hostname, ingress: { className } }) => [{ className, hostname }],
      ({ className, hostname }) => keyIn(className, hostname),
    );
    const owned = ({ hostKey, hostname, ingress }: Claim): string[] =>
      isDelegated(ingress, hostname) ? [] : [hostKey];
    const ownedHosts = expand("ownedIngressHosts", [claims], owned, String);
    const servers = derive("ingressServers", hosts, ({ className, hostname }, read, key) => {
      const claimants = read.lookup(claimsByHost, key).map(({ ingress }) => ingress);
      return serverParts(hostname, claimants, (alias) => !!read.get(ownedHosts, keyIn(className, alias)));
    });
    this.#hosts = ownedHosts;
    this.#claimsByHost = claimsByHost;
    this.#parts = expand(
      "ingressServerParts",
      [servers],
      (parts) => parts,
      ({ ingress, server }) => keyIn(ingress, server.hostname),
    );
    this.#hostsWithTls = expand(
      "ingressHostsWithTls",
      [claims],
      (claim) => (claim.ingress.tls.length > 0 && !claim.ingress.values.canary ? owned(claim) : []),
      String,
    );
    this.#routesByHost = new Index(table.httpRoutes, ({ spec }) => spec.hostnames?.[0] ?? "");
  }

  /** Returns an Ingress's part of each of its hosts. A host counts as having TLS if a wildcard host above it has. */
  partsOf(read: Read, ingress: ParsedIngress): ServerPart[] {
    const parts = hostsOf(ingress).flatMap(
      (hostname) => read.get(this.#parts, keyIn(keyOf(ingress.metadata), hostname)) ?? [],
    );
    return parts.map((part) => {
      const { hostname, hasTls } = part.server;
      const isUnderTls =
        !hasTls &&
        !!hostname &&
        !!read.get(this.#hostsWithTls, keyIn(ingress.className, hostname.replace(/^[^.]+/, "*")));
      return isUnderTls ? { ...part, server: { ...part.server, hasTls: true } } : part;
    });
  }

  /** Returns the hostname that `from-to-www-redirect` redirects to this part's, unless an Ingress has it. */
  wwwTwin(read: Read, className: string, { server: { hostname }, decides }: ServerPart): string | undefined {
    const twin = decides.includes("from-to-www-redirect") ? wwwTwinOf(hostname) : undefined;
    return twin && !read.get(this.#hosts, keyIn(className, twin)) ? twin : undefined;
  }

  rights(read: Read, controller: IngressController): HostRights {
    return new HostRights(this.ownership, read, controller);
  }

  /** See `IngressContext`. The HTTPRoutes count too, so that the answer stays when the auth server's Ingress is converted. */
  serviceBehind(
    read: Read,
    controller: IngressController,
    hostname: string,
    path: string,
    isOwnHost: boolean,
  ): PlainPath["service"] {
    const ingresses = read
      .lookup(this.#claimsByHost, keyIn(controller.spec.className, hostname))
      .map(({ ingress }) => ingress);
    const routes = read
      .lookup(this.#routesByHost, hostname)
      .filter(
        (route) =>
          isAttached(route, controller.gateways) &&
          allowsRoutesFrom(this.table, read, controller, route.metadata.namespace) &&
          this.rights(read, controller).mayServe(route.metadata.namespace, hostname, path),
      );
    const candidates = [...ingresses.filter(({ values }) => !values.canary), ...routes]
      .sort((a, b) => oldestFirst(a.metadata, b.metadata))
      .flatMap((owner) => ("spec" in owner ? pathsOfRoute(owner) : pathsOfIngress(owner, hostname)))
      .filter((each) => mayTake(each, path));
    const [best] = candidates.sort((a, b) => Number(b.isExact) - Number(a.isExact) || b.path.length - a.path.length);
    // If the auth server's own path goes, the application's `/` must not take its place, and approve every request.
    return isOwnHost && best?.path === "/" ? undefined : best?.service;
  }
}

function mayTake({ path, isExact, start }: PlainPath, requested: string): boolean {
  if (start !== undefined) return requested.toLowerCase().startsWith(start.toLowerCase());
  return isExact ? path === requested : `${requested}/`.startsWith(`${trimSlash(path)}/`);
}

/** A pattern leads to its Service for certain only if it is plain text, which anything may follow. */
function patternPath(pattern: string, service: PlainPath["service"]): PlainPath {
  const path = pattern.replace(/^\(\?i\)|\.\*$/g, "");
  const start = literalStartOf(path);
  return {
    path,
    isExact: false,
    start,
    service: pattern.endsWith(`${start}.*`) && path === start ? service : undefined,
  };
}

function claimsOf(ingress: ParsedIngress): Claim[] {
  return ingress.isAllowed
    ? hostsOf(ingress).map((hostname) => ({ hostKey: keyIn(ingress.className, hostname), hostname, ingress }))
    : [];
}

function isAttached({ metadata, spec }: HTTPRoute, gateways: readonly NamespacedName[]): boolean {
  return !!spec.parentRefs?.some(
    ({ kind, namespace = metadata.namespace, name }) =>
      kind === "Gateway" && gateways.some((gateway) => keyOf(gateway) === keyOf({ namespace, name })),
  );
}

/** The annotations with which the proxy may answer in place of the Service. */
const ANSWERING = ["auth-url", "auth-type", "permanent-redirect", "temporal-redirect"] as const;

/** A path with an auth server of its own is the application's, and would take any request for an approval. */
function pathsOfIngress({ metadata, rules, values, isClosed }: ParsedIngress, hostname: string): PlainPath[] {
  const { namespace } = metadata;
  const isPlain =
    !isClosed && ANSWERING.every((name) => !values[name]) && (values["backend-protocol"] ?? "HTTP") === "HTTP";
  return rules
    .filter(({ host }) => host === hostname)
    .flatMap(({ paths }) => paths)
    .map(({ path, isExact, backend }) => {
      const isUnchanged = backend && isPlain && !rewrites(values, path);
      const service = isUnchanged ? { namespace, name: backend.service, port: backend.port } : undefined;
      return /[\\()[{*+?|^$]/.test(path) ? patternPath(path, service) : { path, isExact, service };
    });
}

function pathsOfRoute({ metadata, spec }: HTTPRoute): PlainPath[] {
  return (spec.rules ?? []).flatMap(({ matches = [], filters = [], backendRefs = [] }) => {
    const [{ kind = "", namespace = metadata.namespace, name = "", port = 0 } = {}] = backendRefs;
    const isPlain =
      backendRefs.length === 1 && kind === "Service" && namespace === metadata.namespace && filters.length === 0;
    const service = isPlain ? { namespace, name, port } : undefined;
    return matches
      .filter(({ headers, method, queryParams }) => !headers && !method && !queryParams)
      .map(({ path: { type, value } }) =>
        type === "RegularExpression"
          ? patternPath(value, service)
          : { path: value, isExact: type === "Exact", service },
      );
  });
}
