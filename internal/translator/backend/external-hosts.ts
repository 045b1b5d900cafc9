// Decides whether an object may name a host outside the cluster. The operator's ProxyConfigs list such hosts in
// `externalHosts`, apart for issuers and for backends. Where there is no list, `--allow-external-backends` decides.
// Policies and backends are translated once for all Gateways, so the lists hold for the whole installation.
import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import type { ExternalHostEntry, ExternalHostLists } from "../../../api/v1alpha1/external-hosts.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { Index } from "../../collection/index.ts";
import { onceEach } from "../../collection/once-each.ts";
import { isLocalAddress } from "../../address/local.ts";
import type { Table } from "../../table/table.ts";
import { includesNamespace } from "../gateway/allowed-namespaces.ts";
import { coveringHostnames } from "../host/hostnames.ts";
import type { Settings } from "../settings.ts";

/** Which of the two lists applies. */
export type HostList = keyof ExternalHostLists;

/** A host that an object names. `namespace` is that of the object in which the name is written. */
export interface WantedHost {
  readonly list: HostList;
  readonly namespace: string;
  readonly hostname: string;
  readonly port: number;
}

/**
 * The verdict on a host. `refusal` ends a message, with the remedy. `refusesLocal` is set on a name that is allowed, but
 * not at a local address (address/local.ts), which only those who resolve it can check.
 */
export type HostVerdict = { readonly refusal: string } | { readonly refusal?: undefined; readonly refusesLocal?: true };

/** The key under which the lists of all the operator's ProxyConfigs are indexed. */
const ALL = "";

const hostsOf = onceEach(({ hosts }: ExternalHostEntry) => new Set(hosts.map(canonical)));

export class ExternalHosts {
  readonly #lists: Index<ExternalHostLists>;

  constructor(
    private readonly table: Table,
    private readonly settings: Settings,
  ) {
    const lists = derive("externalHosts", table.proxyConfigs, ({ metadata, spec }) =>
      metadata.namespace === settings.operatorNamespace ? spec.externalHosts : undefined,
    );
    this.#lists = new Index(lists, () => ALL);
  }

  check(read: Read, wanted: WantedHost): HostVerdict {
    const { list, namespace, hostname, port } = wanted;
    const lists = read.lookup(this.#lists, ALL).filter((each) => each[list]);
    if (lists.length === 0 && this.settings.externalBackends) return {};

    const host = canonical(hostname);
    const patterns = isIP(host) ? [host, "*"] : coveringHostnames(host);
    const entries = lists
      .flatMap((each) => each[list] ?? [])
      .filter((entry) => patterns.some((pattern) => hostsOf(entry).has(pattern)))
      .filter(({ ports }) => !ports || ports.includes(port))
      .filter(({ namespaces }) => !namespaces || includesNamespace(this.table, read, namespaces, namespace));
    if (entries.length === 0) return { refusal: notListed(wanted, lists.length > 0) };
    if (entries.some(({ allowLocalAddresses }) => allowLocalAddresses)) return {};
    if (host === "localhost" || isLocalAddress(host))
      return {
        refusal: `Host ${hostname} is a loopback or link-local address. Use another, or ask the operator to list it with allowLocalAddresses in externalHosts.${list}.`,
      };
    // With a final dot, even what looks like an IP address is resolved as a name.
    return isIP(hostname) ? {} : { refusesLocal: true };
  }
}

/** Gives the one spelling by which hosts are compared. */
function canonical(host: string): string {
  const name = host.toLowerCase().replace(/\.$/, "");
  return isIP(name) === 6 && ipaddr.isValid(name) ? ipaddr.process(name).toString() : name;
}

/** The message does not quote the list, whose other entries may be another team's. */
function notListed({ list, namespace, hostname, port }: WantedHost, hasList: boolean): string {
  const orFlag = hasList ? "" : " or to run Postern with --allow-external-backends";
  return `Namespace ${namespace} may not use host ${hostname}, port ${port}. Use a backend in the cluster, or ask the operator to add it to externalHosts.${list} in a ProxyConfig${orFlag}.`;
}
