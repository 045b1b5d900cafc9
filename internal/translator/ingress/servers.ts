// Puts together the Ingresses that share a host, as ingress-nginx does when it makes a `server` block for that host. It says
// which Ingress has each path, pairs canaries with their paths, and settles what holds for the whole host. Each Ingress then
// gets its own part of the result, so a change to one Ingress translates no other again unless that part has changed.
import { groupBy } from "../../collection/group-by.ts";
import { keyOf, type NamespacedName } from "../../object/ref.ts";
import type { IngressBackend, IngressPath } from "../../table/ingress.ts";
import { oldestFirst } from "../../table/resources.ts";
import { trimSlash } from "../route/http/matches.ts";
import { ANNOTATIONS, type AnnotationName, type AnnotationValues } from "./annotations/table.ts";
import type { ParsedIngress } from "./parsed-ingress.ts";
import { asksForCertificates, type HostClientCertificate } from "./policy/access.ts";

/** One path of a host, which nginx calls a location. */
export interface Location extends IngressPath {
  /** Set for the requests that no path takes. They have the annotations of the host's oldest Ingress. */
  readonly isUnmatched?: boolean;
  /** The path ends in a slash, and the same path without one is redirected to it. */
  readonly redirectsBarePath?: boolean;
  /** An Exact path with the same text takes the request for that very path. */
  readonly hasExactTwin?: boolean;
  readonly canary?: Canary;
}

interface Canary extends NamespacedName {
  readonly backend: IngressBackend;
  readonly values: AnnotationValues;
}

/** What holds for all the paths of a host. */
export interface Server {
  /** Empty for the rules that name no host. */
  readonly hostname: string;
  readonly aliases: readonly string[];
  /** One Ingress with a pattern or a rewrite makes every path a pattern. */
  readonly usesPatterns: boolean;
  /** Whether an Ingress for it has `tls`, so that it is redirected to HTTPS. */
  readonly hasTls: boolean;
  readonly clientCertificate?: HostClientCertificate;
  /** The `server-snippet` of the oldest Ingress that has one. */
  readonly snippet?: string;
  /** Whether that Ingress waives it, which then holds for every path of the host. */
  readonly isSnippetWaived?: boolean;
}

/** One Ingress's part of a host. */
export interface ServerPart {
  /** The key of the Ingress. */
  readonly ingress: string;
  readonly server: Server;
  readonly locations: readonly Location[];
  /** Says which of its paths are not served, and why. */
  readonly skipped: readonly string[];
  /** The host-wide annotations of which this Ingress's count. */
  readonly decides: readonly AnnotationName[];
  /** Set if it decides `server-snippet`: the length of the host's longest path. */
  readonly longestPath?: number;
}

/** Lists the hosts that an Ingress has a say about. One with only a default backend takes the requests for any host. */
export function hostsOf({ rules, defaultBackend }: ParsedIngress): string[] {
  return rules.length === 0 && defaultBackend ? [""] : [...new Set(rules.map(({ host }) => host))];
}

/** Whether the Ingress has only delegated paths of the host. */
export function isDelegated({ delegatedHosts }: ParsedIngress, hostname: string): boolean {
  return !!delegatedHosts?.includes(hostname);
}

/** Returns the hostname that `from-to-www-redirect` redirects to this one. A wildcard has none. */
export function wwwTwinOf(hostname: string): string | undefined {
  if (!hostname || hostname.startsWith("*")) return undefined;
  return hostname.startsWith("www.") ? hostname.slice("www.".length) : `www.${hostname}`;
}

function pathsOn({ rules, defaultBackend }: ParsedIngress, hostname: string): IngressPath[] {
  if (rules.length === 0) return [{ path: "/", isExact: false, backend: defaultBackend }];
  return rules.filter(({ host }) => host === hostname).flatMap(({ paths }) => paths);
}

/** Two prefixes that differ only by a final slash take the same requests. */
function locationKey({ path, isExact }: IngressPath, usesPatterns: boolean): string {
  return isExact ? `=${path}` : usesPatterns ? path : trimSlash(path);
}

export function rewrites({ "rewrite-target": target }: AnnotationValues, path: string): boolean {
  return !!target && target !== path;
}

/** `isTaken` says whether another host has a name, so that it cannot be an alias. */
export function serverParts(
  hostname: string,
  claimants: readonly ParsedIngress[],
  isTaken: (hostname: string) => boolean,
): ServerPart[] {
  const byAge = claimants.toSorted((a, b) => oldestFirst(a.metadata, b.metadata));
  const ingresses = byAge.filter(({ values }) => !values.canary);
  const usesPatterns = ingresses.some(
    (ingress) =>
      ingress.values["use-regex"] || pathsOn(ingress, hostname).some(({ path }) => rewrites(ingress.values, path)),
  );

  const skipped = new Map<ParsedIngress, string[]>(byAge.map((ingress) => [ingress, []]));
  const skip = (ingress: ParsedIngress, { path }: IngressPath, why: string): void =>
    void skipped.get(ingress)?.push(`The path ${path} of ${hostname || "the rule with no host"} is not served: ${why}`);
  const owned = ownedLocations(hostname, ingresses, usesPatterns, skip);
  for (const canary of byAge.filter(({ values }) => values.canary)) {
    for (const path of pathsOn(canary, hostname)) {
      const obstacle = addCanary(owned.get(locationKey(path, usesPatterns)), canary, path);
      if (obstacle) skip(canary, path, obstacle);
    }
  }

  const deciders = new Map<AnnotationName, ParsedIngress | undefined>([
    ["server-alias", ingresses.find(({ values }) => values["server-alias"])],
    ["server-snippet", ingresses.find(({ values }) => values["server-snippet"])],
    ["app-root", ingresses.find(({ values }) => values["app-root"])],
    ["from-to-www-redirect", ingresses.find(({ values }) => values["from-to-www-redirect"])],
  ]);
  const verifying = ingresses.find(({ values }) => asksForCertificates(values));
  const server: Server = {
    hostname,
    aliases: hostname
      ? [...new Set(deciders.get("server-alias")?.values["server-alias"])].filter((alias) => !isTaken(alias))
      : [],
    usesPatterns,
    hasTls: !!hostname && ingresses.some((ingress) => ingress.tls.length > 0 && !isDelegated(ingress, hostname)),
    clientCertificate: verifying && { namespace: verifying.metadata.namespace, values: verifying.values },
    snippet: deciders.get("server-snippet")?.values["server-snippet"],
    isSnippetWaived: deciders.get("server-snippet")?.waived.includes("server-snippet"),
  };

  const byOwner = groupBy(owned.values(), ({ owner }) => keyOf(owner.metadata));
  return byAge.map((ingress) => {
    const key = keyOf(ingress.metadata);
    const decides = [...deciders].filter(([, decider]) => decider === ingress).map(([name]) => name);
    return {
      ingress: key,
      server,
      locations: (byOwner.get(key) ?? []).map(({ location }) => location),
      skipped: skipped.get(ingress) ?? [],
      decides,
      longestPath: decides.includes("server-snippet")
        ? Math.max(0, ...Array.from(owned.values(), ({ location }) => location.path.length))
        : undefined,
    };
  });
}

interface OwnedLocation {
  readonly owner: ParsedIngress;
  location: Location;
}

/** Gives each path to the oldest Ingress that has it, and the requests that no path takes to the oldest of all. */
function ownedLocations(
  hostname: string,
  ingresses: readonly ParsedIngress[],
  usesPatterns: boolean,
  skip: (ingress: ParsedIngress, path: IngressPath, why: string) => void,
): Map<string, OwnedLocation> {
  const owned = new Map<string, OwnedLocation>();
  // A rule's own path `/` comes before any Ingress's default backend.
  for (const owner of ingresses.toSorted((a, b) => Number(a.rules.length === 0) - Number(b.rules.length === 0))) {
    for (const location of pathsOn(owner, hostname)) {
      const key = locationKey(location, usesPatterns);
      const holder = owned.get(key)?.owner;
      if (!location.backend) skip(owner, location, "its backend is not a Service.");
      else if (!holder) owned.set(key, { owner, location });
      else if (holder !== owner) skip(owner, location, "an older Ingress has it. Remove it from either.");
    }
  }

  for (const entry of owned.values()) {
    const { path, isExact } = entry.location;
    const bare = trimSlash(path);
    const barePrefix = owned.get(bare)?.location;
    const isBareTaken = owned.has(`=${bare}`) || barePrefix?.path === bare || (isExact && !!barePrefix);
    if (!usesPatterns && bare && bare !== path && !isBareTaken)
      entry.location = { ...entry.location, redirectsBarePath: true };
    if (usesPatterns && !isExact && owned.has(`=${path}`)) entry.location = { ...entry.location, hasExactTwin: true };
  }

  const oldest = ingresses.find((ingress) => !isDelegated(ingress, hostname));
  const root = { path: "/", isExact: false };
  const rootKey = locationKey(root, usesPatterns);
  if (oldest && hostname && !owned.has(rootKey))
    owned.set(rootKey, { owner: oldest, location: { ...root, backend: oldest.defaultBackend, isUnmatched: true } });
  return owned;
}

/** Pairs a canary with the same path of another Ingress. Returns why not, if it cannot. */
function addCanary(
  main: OwnedLocation | undefined,
  canary: ParsedIngress,
  { backend }: IngressPath,
): string | undefined {
  if (!main?.location.backend || !backend) return "a canary needs another Ingress with the same host and path.";
  if (main.location.canary) return "an older canary has it.";
  // ingress-nginx ignores them, and so would send the canary requests that its owner means to keep out.
  const guard = canary.isClosed ? "an annotation" : ownGuard(canary, main.owner);
  if (guard) return `the canary has ${guard} that may guard it and that the main Ingress lacks. Give both the same.`;
  const { namespace, name } = canary.metadata;
  main.location = { ...main.location, canary: { namespace, name, backend, values: canary.values } };
  return undefined;
}

const ACCESS_FIELDS: readonly unknown[] = ["ip", "basicAuth", "forwardAuth", "clientCertificate"];

function ownGuard({ values, waived }: ParsedIngress, main: ParsedIngress): string | undefined {
  return (Object.keys(values) as AnnotationName[]).find((name) => {
    const { guards, becomes } = ANNOTATIONS[name];
    const mayRefuse = guards && (ACCESS_FIELDS.includes(becomes) || name.endsWith("-snippet"));
    return mayRefuse && !waived.includes(name) && String(values[name]) !== String(main.values[name]);
  });
}
