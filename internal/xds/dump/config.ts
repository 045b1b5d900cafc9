// The gist of Envoy's configuration dump.
import { X509Certificate } from "node:crypto";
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

/** Each member of `configs` has a few of these. */
interface Parts {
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

export interface ConfigDump {
  readonly configs?: readonly Parts[];
}

export interface ConfigSummary {
  readonly rejected: readonly { readonly listener: string; readonly reason: string }[];
  readonly warming: readonly string[];
  readonly draining: readonly string[];
  /** A listener inside Envoy has no address. */
  readonly listeners: readonly (Named & { readonly addresses: readonly string[] })[];
  readonly chains: readonly (Named & { readonly serverNames: readonly string[]; readonly endsTls: boolean })[];
  readonly hosts: readonly { readonly table: string; readonly host: string; readonly rules: readonly string[] }[];
  readonly clusters: readonly string[];
  /** The first to expire comes first. */
  readonly certificates: readonly (Named & { readonly subjects: string; readonly expires: Date })[];
}

export function summarize({ configs = [] }: ConfigDump): ConfigSummary {
  const parts: Parts = Object.assign({}, ...configs);
  const { dynamic_listeners: listeners = [], dynamic_route_configs: tables = [] } = parts;
  const active = listeners.flatMap((each) => each.active_state?.listener ?? []).sort(portsFirst);
  return {
    rejected: listeners.flatMap(({ name, error_state: error }) =>
      error ? { listener: name, reason: error.details ?? "" } : [],
    ),
    warming: [
      ...listeners.filter((each) => each.warming_state).map(({ name }) => `listener ${name}`),
      ...(parts.dynamic_warming_clusters ?? []).map(({ cluster }) => `cluster ${cluster.name}`),
      ...(parts.dynamic_warming_secrets ?? []).map(({ name }) => `secret ${name}`),
    ],
    draining: listeners.filter((each) => each.draining_state).map(({ name }) => `listener ${name}`),
    listeners: active.map(({ name, address, additional_addresses: more = [] }) => ({
      name,
      addresses: [address ?? [], more.map((each) => each.address)].flat().map(addressText),
    })),
    chains: active.flatMap(({ filter_chains: chains = [] }) =>
      chains.flatMap(({ name, filter_chain_match: match, transport_socket: tls }) =>
        name ? { name, serverNames: withoutFinalDots(match?.server_names), endsTls: !!tls } : [],
      ),
    ),
    hosts: tables
      .flatMap(({ route_config: { name: table, virtual_hosts: hosts = [] } }) =>
        hosts.map(({ domains, routes = [] }) => ({
          table,
          host: withoutFinalDots(domains).join(", "),
          rules: [...new Set(routes.flatMap(({ name }) => name ?? []))],
        })),
      )
      // Envoy's own tables, as for readiness, have no named rules.
      .filter(({ rules }) => rules.length > 0)
      .sort((a, b) => a.table.localeCompare(b.table) || a.host.localeCompare(b.host)),
    clusters: (parts.dynamic_active_clusters ?? []).map(({ cluster }) => cluster.name).sort(),
    certificates: (parts.dynamic_active_secrets ?? [])
      .flatMap(({ name, secret }) => {
        const pem = secret?.tls_certificate?.certificate_chain?.inline_string;
        if (!pem) return [];
        const { subjectAltName, subject = "", validTo } = new X509Certificate(pem);
        const subjects = subjectAltName?.replaceAll("DNS:", "") ?? subject.replaceAll("\n", ", ");
        return { name, subjects, expires: new Date(validTo) };
      })
      .sort((a, b) => a.expires.getTime() - b.expires.getTime()),
  };
}

function portsFirst(a: Listener, b: Listener): number {
  return Number(!a.address) - Number(!b.address) || a.name.localeCompare(b.name, "en", { numeric: true });
}

/** Envoy has each hostname twice, the second time with a final dot. */
function withoutFinalDots(hostnames: readonly string[] = []): string[] {
  return hostnames.filter((each) => !each.endsWith("."));
}
