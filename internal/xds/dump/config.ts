// Summarizes the answer of Envoy's `/config_dump` for `postern proxy config`: the listeners, hosts, clusters and certificates
// that a proxy really has, and what it has rejected or not yet put in use. The types for the dump name only the fields that are read here.
import { X509Certificate } from "node:crypto";
import { uniq, uniqBy } from "es-toolkit";
import { chainOfRoutes } from "../shards.ts";
import { type Address, addressText } from "./endpoints.ts";

interface Named {
  readonly name: string;
}

interface Listener extends Named {
  readonly address?: Address;
  readonly additional_addresses?: readonly { readonly address: Address }[];
  readonly filter_chains?: readonly {
    readonly name?: string;
    readonly filter_chain_match?: { readonly server_names?: readonly string[] };
    readonly transport_socket?: unknown;
  }[];
}

type ListenerState = { readonly listener: Listener } | undefined;
type Clusters = readonly { readonly cluster: Named & { readonly type?: string } }[];
type Secrets = readonly (Named & {
  readonly secret?: { readonly tls_certificate?: { readonly certificate_chain?: { readonly inline_string?: string } } };
})[];

/**
 * The dump's sections, merged into one object. Each entry of `configs` has a few of these fields, and no two entries
 * share one.
 */
interface Sections {
  readonly dynamic_listeners?: readonly (Named & {
    readonly active_state?: ListenerState;
    readonly warming_state?: ListenerState;
    readonly draining_state?: ListenerState;
    readonly error_state?: { readonly details?: string };
  })[];
  readonly dynamic_route_configs?: readonly {
    readonly route_config: Named & {
      readonly virtual_hosts?: readonly { readonly domains: readonly string[]; readonly routes?: readonly Named[] }[];
    };
  }[];
  readonly dynamic_active_clusters?: Clusters;
  readonly dynamic_warming_clusters?: Clusters;
  readonly dynamic_active_secrets?: Secrets;
  readonly dynamic_warming_secrets?: Secrets;
}

/** The answer of Envoy's `/config_dump`. */
export interface ConfigDump {
  readonly configs?: readonly Sections[];
}

/** What `postern proxy config` shows. */
export interface ConfigSummary {
  /** The listeners whose latest version Envoy refused, with its reason. */
  readonly rejected: readonly { readonly listener: string; readonly reason: string }[];
  /** What Envoy has received but does not use yet, such as "cluster default/web/80". */
  readonly warming: readonly string[];
  /** The listeners that have been replaced or removed, and still have connections. */
  readonly draining: readonly string[];
  /** The listeners in use. Those on ports come first, and then those inside Envoy, which have no address. */
  readonly listeners: readonly (Named & { readonly addresses: readonly string[] })[];
  /** The named filter chains of those listeners. `endsTls` says whether the proxy terminates TLS there. */
  readonly chains: readonly (Named & { readonly serverNames: readonly string[]; readonly endsTls: boolean })[];
  /** The virtual hosts, each with the name of its route configuration (`table`) and the names of its rules. */
  readonly hosts: readonly { readonly table: string; readonly host: string; readonly rules: readonly string[] }[];
  readonly clusters: readonly string[];
  /** The certificates in use. The first to expire comes first. */
  readonly certificates: readonly (Named & { readonly subjects: string; readonly expires: Date })[];
}

/** Reduces a whole dump, which may be many megabytes, to what a person looks for in it. */
export function summarize({ configs = [] }: ConfigDump): ConfigSummary {
  const sections: Sections = Object.assign({}, ...configs);
  const { dynamic_listeners: listeners = [], dynamic_active_clusters: clusters = [] } = sections;
  const activeListeners = listeners.flatMap((listener) => listener.active_state?.listener ?? []).sort(portsFirst);
  return {
    rejected: listeners.flatMap(({ name, error_state: error }) =>
      error ? { listener: name, reason: error.details ?? "" } : [],
    ),
    warming: [
      ...listeners.filter((listener) => listener.warming_state).map(({ name }) => `listener ${name}`),
      ...(sections.dynamic_warming_clusters ?? []).map(({ cluster }) => `cluster ${cluster.name}`),
      ...(sections.dynamic_warming_secrets ?? []).map(({ name }) => `secret ${name}`),
    ],
    draining: listeners.filter((listener) => listener.draining_state).map(({ name }) => `listener ${name}`),
    listeners: activeListeners.map((listener) => ({ name: listener.name, addresses: listAddresses(listener) })),
    chains: activeListeners.flatMap(summarizeChains),
    hosts: summarizeHosts(sections),
    clusters: clusters.map(({ cluster }) => cluster.name).sort(),
    certificates: summarizeCertificates(sections),
  };
}

/** Orders listeners that have an address before internal listeners, and each group by name. */
function portsFirst(a: Listener, b: Listener): number {
  return Number(!a.address) - Number(!b.address) || a.name.localeCompare(b.name, "en", { numeric: true });
}

function listAddresses({ address, additional_addresses: additional = [] }: Listener): string[] {
  const others = additional.map((other) => other.address);
  return (address ? [address, ...others] : others).map(addressText);
}

function summarizeChains({ filter_chains: chains = [] }: Listener): ConfigSummary["chains"] {
  return chains.flatMap(({ name, filter_chain_match: match, transport_socket: tls }) =>
    name ? { name, serverNames: withoutFinalDots(match?.server_names), endsTls: !!tls } : [],
  );
}

function summarizeHosts({ dynamic_route_configs: configurations = [] }: Sections): ConfigSummary["hosts"] {
  const hosts = configurations.flatMap(({ route_config: { name, virtual_hosts: virtualHosts = [] } }) =>
    virtualHosts.map(({ domains, routes = [] }) => ({
      table: chainOfRoutes(name),
      host: withoutFinalDots(domains).join(", "),
      // A rule has a route for each of its matches.
      rules: uniq(routes.flatMap((route) => route.name ?? [])),
    })),
  );
  // Postern's own route configurations, such as the one for readiness, have no named rules.
  const usersHosts = hosts.filter(({ rules }) => rules.length > 0);
  // Every shard of a route configuration has its wildcard hosts.
  const distinct = uniqBy(usersHosts, ({ table, host }) => `${table} ${host}`);
  return distinct.sort((a, b) => a.table.localeCompare(b.table) || a.host.localeCompare(b.host));
}

function summarizeCertificates({ dynamic_active_secrets: secrets = [] }: Sections): ConfigSummary["certificates"] {
  const certificates = secrets.flatMap(({ name, secret }) => {
    const pem = secret?.tls_certificate?.certificate_chain?.inline_string;
    if (!pem) return [];
    const { subjectAltName, subject = "", validTo } = new X509Certificate(pem);
    const subjects = subjectAltName?.replaceAll("DNS:", "") ?? subject.replaceAll("\n", ", ");
    return { name, subjects, expires: new Date(validTo) };
  });
  return certificates.sort((a, b) => a.expires.getTime() - b.expires.getTime());
}

/** Envoy is given each hostname twice, the second time with a final dot. This drops the second. */
function withoutFinalDots(hostnames: readonly string[] = []): string[] {
  return hostnames.filter((hostname) => !hostname.endsWith("."));
}
