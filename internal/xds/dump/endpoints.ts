// Summarizes the answer of Envoy's `/clusters?format=json` for `postern proxy endpoints`: each backend, with the health and
// the counts of its endpoints. The types for the dump name only the fields that are read here.
import { EXTERNAL_RELAY } from "../resource.ts";

/** An address as Envoy dumps it. A Unix socket or an internal listener has no `socket_address`. */
export interface Address {
  readonly socket_address?: { readonly address: string; readonly port_value?: number };
  readonly envoy_internal_address?: { readonly server_listener_name?: string; readonly endpoint_id?: string };
}

/** An endpoint, which Envoy calls a host. */
interface Host {
  readonly address: Address;
  readonly health_status?: Readonly<Record<string, boolean | string>>;
  readonly weight?: number;
  readonly priority?: number;
  readonly stats?: readonly { readonly name: string; readonly value?: string }[];
}

/** The answer of Envoy's `/clusters?format=json`. */
export interface ClustersDump {
  readonly cluster_statuses?: readonly {
    readonly name: string;
    readonly added_via_api?: boolean;
    readonly eds_service_name?: string;
    readonly host_statuses?: readonly Host[];
  }[];
}

/** What is shown of one endpoint. */
export interface EndpointSummary {
  readonly address: string;
  /** Why Envoy keeps traffic from the endpoint, in words. Empty if it is healthy. */
  readonly faults: readonly string[];
  readonly weight: number;
  readonly priority: number;
  /** The requests that this proxy has sent to the endpoint, and how many of those failed. */
  readonly requests: number;
  readonly errors: number;
}

/** Words for the flags in Envoy's `health_status`. Any other flag is shown by its own name. */
const FAULTS: Readonly<Record<string, string>> = {
  failed_active_health_check: "fails its health check",
  pending_active_hc: "awaits its first health check",
  failed_outlier_check: "ejected",
  pending_dynamic_removal: "being removed",
};

/** Returns "192.0.2.1:80" or "[2001:db8::1]:80", or the empty string for an address that is not on a network. */
export function addressText({ socket_address: socket }: Address): string {
  if (!socket) return "";
  const host = socket.address.includes(":") ? `[${socket.address}]` : socket.address;
  return `${host}:${socket.port_value ?? 0}`;
}

/**
 * Returns the clusters that lead to backends, sorted by name, each with its endpoints. Left out are the clusters of the
 * bootstrap, those that lead to internal listeners, and those that only name the SDS secrets of an OIDC login
 * (encode/access/secrets-cluster.ts). The dump tells the last kind by nothing but its name.
 */
export function backendsIn({ cluster_statuses: clusters = [] }: ClustersDump): [string, EndpointSummary[]][] {
  return clusters
    .filter(({ added_via_api: isDynamic, host_statuses: hosts = [] }) => isDynamic && hosts.every(isOnNetwork))
    .filter(({ name }) => !name.endsWith(":secrets"))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .map(({ name, host_statuses: hosts = [] }) => [name, hosts.map(summarizeEndpoint)]);
}

function isOnNetwork({ address }: Host): boolean {
  return !!address.socket_address || !!relayedHost(address);
}

/** Returns the "hostname:port" of a backend that is reached through the external relay (encode/checked-dns.ts). */
function relayedHost({ envoy_internal_address: internal }: Address): string | undefined {
  return internal?.server_listener_name === EXTERNAL_RELAY ? internal.endpoint_id : undefined;
}

function summarizeEndpoint({ address, health_status, weight = 1, priority = 0, stats = [] }: Host): EndpointSummary {
  const counter = (wanted: string): number => Number(stats.find(({ name }) => name === wanted)?.value ?? 0);
  return {
    address: relayedHost(address) ?? addressText(address),
    faults: describeFaults(health_status),
    weight,
    priority,
    requests: counter("rq_total"),
    errors: counter("rq_error"),
  };
}

/** `eds_health_status` is what Postern told Envoy of the endpoint. The other fields are flags for what Envoy found itself. */
function describeFaults({ eds_health_status: status = "HEALTHY", ...flags }: Host["health_status"] = {}): string[] {
  const setFlags = Object.keys(flags).filter((flag) => flags[flag] === true);
  const faults = setFlags.map((flag) => FAULTS[flag] ?? flag);
  return status === "HEALTHY" || status === "UNKNOWN" ? faults : [String(status).toLowerCase(), ...faults];
}
