// Adds the filter chains for hostnames that need other TLS settings than the HTTPS listener that serves them: a
// certificate of their own, or client certificates. Such a chain shares the listener's routes, so only the handshake
// differs.
//
// A port may have thousands of certificates. So all the exact hostnames with the same client validation share one
// chain, which picks the certificate by SNI.
import { minBy } from "es-toolkit";
import type { Collection } from "../../collection/collection.ts";
import { derive } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { groupBy } from "../../collection/group-by.ts";
import { Index } from "../../collection/index.ts";
import type { ClientValidation, FilterChain, Listener, ListenerTls } from "../../ir/gateway.ts";
import type { TrustBundle } from "../../ir/trust-bundle.ts";
import { checksOf, type VirtualHost } from "../../ir/http.ts";
import { keyIn } from "../../ir/keys.ts";
import { coveringHostnames, isWildcard } from "../host/hostnames.ts";
import type { AccessListenerDefinition } from "../policy/traffic/access-listeners.ts";
import type { HostnameCertificate } from "../tls/hostname-certificates.ts";

/** A hostname on one route configuration, whose clients an access rule asks for certificates from these CAs. */
interface HostnameCas {
  readonly gateway: string;
  readonly routes: string;
  readonly hostname: string;
  readonly bundle: TrustBundle;
}

/** Returns the listeners with their `hostnameChains`. `certificates` are by Gateway. */
export function withHostnameChains(
  listeners: Collection<Listener>,
  certificates: Index<HostnameCertificate>,
  hosts: Collection<VirtualHost>,
  accessListeners: Collection<AccessListenerDefinition>,
): Collection<Listener> {
  const ofHosts = derive("clientCasOfHosts", hosts, (host, read): HostnameCas | undefined => {
    const rules = host.rules
      .flatMap((rule) => checksOf(rule, host))
      .filter(({ kinds }) => kinds.includes("clientCertificate"))
      .flatMap(({ name }) => read.get(accessListeners, name)?.clientCertificate ?? []);
    const bundle = minBy(rules, ({ since }) => since)?.bundle;
    return bundle && { gateway: host.gateway, routes: host.routeConfiguration, hostname: host.hostname, bundle };
  });
  const distinct = expand(
    "clientCas",
    [ofHosts],
    (cas) => [cas],
    (cas) => keyIn(cas.gateway, cas.routes, cas.hostname),
  );
  const casByGateway = new Index(distinct, ({ gateway }) => gateway);

  return derive("listenersWithHostnameChains", listeners, (listener, read) => {
    if (!listener.chains.some(isHttps)) return listener;
    const { gateway, port } = listener;
    const onPort = read.lookup(certificates, gateway).filter(({ ports }) => ports?.includes(port) ?? true);
    const cas = read.lookup(casByGateway, gateway);
    return onPort.length + cas.length > 0 ? addChains(listener, onPort, cas) : listener;
  });
}

function isHttps({ type, tls }: FilterChain): boolean {
  return type === "http" && !!tls;
}

/**
 * Gives a listener the chains for these hostnames, and has its own chains ask for certificates where a rule needs that.
 */
function addChains(
  listener: Listener,
  certificates: readonly HostnameCertificate[],
  cas: readonly HostnameCas[],
): Listener {
  const chainsByName = new Map(listener.chains.map((chain) => [chain.serverName, chain]));
  const secrets = new Map(certificates.map(({ hostname, secret }) => [hostname, secret]));
  const bundles = new Map(cas.map(({ routes, hostname, bundle }) => [keyIn(routes, hostname), bundle]));

  /** Returns the client validation for the first of `covering` that has CAs. The Gateway's `spec.tls.frontend` wins. */
  function validationOf(chain: FilterChain, covering: readonly string[]): ClientValidation | undefined {
    if (chain.tls?.clientValidation || bundles.size === 0) return chain.tls?.clientValidation;
    const bundle = covering.map((name) => bundles.get(keyIn(chain.name, name))).find(Boolean);
    return bundle && { bundle, required: false, isForAccessRule: true };
  }

  // An exact hostname with a certificate goes on a shared chain. Any other whose TLS settings differ gets its own.
  const ownChains: FilterChain[] = [];
  const bySni: { owner: FilterChain; hostname: string; secret: string; validation?: ClientValidation }[] = [];
  for (const hostname of new Set([...secrets.keys(), ...cas.map((each) => each.hostname)])) {
    const covering = coveringHostnames(hostname);
    const owner = covering.map((name) => chainsByName.get(name)).find(Boolean);
    if (!owner?.tls || !isHttps(owner) || owner.serverName === hostname) continue;
    const validation = validationOf(owner, covering);
    const secret = secrets.get(hostname);
    if (secret && !isWildcard(hostname)) {
      bySni.push({ owner, hostname, secret, validation });
    } else if (secret || validation?.bundle.name !== validationOf(owner, covering.slice(1))?.bundle.name) {
      const narrowerThanOwner = covering.slice(0, covering.indexOf(owner.serverName ?? ""));
      const nearest = narrowerThanOwner.map((name) => secrets.get(name)).find(Boolean);
      const own = nearest && [{ name: `${listener.name}/${hostname}`, secret: nearest }];
      const tls = { certificates: own || owner.tls.certificates, clientValidation: validation };
      ownChains.push(chainBeside(owner, hostname, tls, hostname));
    }
  }

  const groups = groupBy(bySni, ({ owner, validation }) => keyIn(owner.name, validation?.bundle.name ?? ""));
  const sharedChains = [...groups.values()].flatMap((group) =>
    group.slice(0, 1).map(({ owner, validation }) => {
      const named = group.map(({ hostname, secret }) => ({ name: hostname, secret, isForServerName: true }));
      const suffix = validation?.isForAccessRule ? `by-sni/${validation.bundle.name}` : "by-sni";
      return chainBeside(owner, suffix, { certificates: named, clientValidation: validation });
    }),
  );

  const chains = listener.chains.map((chain) => {
    const clientValidation = isHttps(chain) ? validationOf(chain, [chain.serverName ?? ""]) : undefined;
    return chain.tls && clientValidation?.isForAccessRule
      ? { ...chain, tls: { ...chain.tls, clientValidation } }
      : chain;
  });
  const hostnameChains = [...ownChains, ...sharedChains];
  return { ...listener, chains, ...(hostnameChains.length > 0 && { hostnameChains }) };
}

/** Returns a chain with the routes of `owner`. One that picks its certificate by SNI has no `serverName`. */
function chainBeside(
  { name, origin }: FilterChain,
  suffix: string,
  tls: ListenerTls,
  serverName?: string,
): FilterChain {
  return { type: "http", name: `${name}/${suffix}`, routes: name, origin, serverName, tls };
}
