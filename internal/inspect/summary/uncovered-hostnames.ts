// Finds the hostnames of listeners and routes for which the proxy has no certificate. They are served and their status is good,
// but every client that verifies certificates refuses them.
import type { Certificate } from "../../ir/gateway.ts";
import { keyIn } from "../../ir/keys.ts";
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { keyOf, type ObjectRef, refTo, titleOf, wholeObject } from "../../object/ref.ts";
import { ANY_HOST, intersect, isCertifiedFor, isWildcard } from "../../translator/host/hostnames.ts";
import { certificatesOf } from "../explain/certificate.ts";
import { tlsFor } from "../explain/handshake.ts";
import { sourceOf } from "../ingress-names.ts";
import { type Snapshot, valuesIn } from "../snapshot.ts";
import type { ProblemNote } from "./notes.ts";

export function uncoveredHostnameNotes(snapshot: Snapshot): ProblemNote[] {
  return [...listenerNotes(snapshot), ...routeNotes(snapshot)];
}

function listenerNotes({ ir, table }: Snapshot): ProblemNote[] {
  return valuesIn(ir.listeners).flatMap(({ gateway, chains }) =>
    chains.flatMap(({ origin, serverName: hostname = ANY_HOST, tls }) => {
      if (hostname === ANY_HOST || sourceOf(table, origin)) return [];
      const certificates = certificatesOf(ir, gateway, tls);
      if (isCovered(certificates, hostname)) return [];
      const secrets = certificates.map(({ secretRef }) => titleOf(secretRef)).join(" or ");
      const message = `The certificate in ${secrets} is not for ${hostname}, so clients refuse it. Issue one that is, or correct the hostname.`;
      return note(origin, "listeners", message);
    }),
  );
}

/** A route's hostname is reported only if no listener can serve it, since one that is also on plain HTTP may be meant for that. */
function routeNotes(snapshot: Snapshot): ProblemNote[] {
  const uncovered = uncoveredByRoute(snapshot);
  const { httpRoutes, grpcRoutes } = snapshot.table;
  const routes = [
    ...valuesIn(httpRoutes).map((route) => ({ kind: "HTTPRoute", ...route })),
    ...valuesIn(grpcRoutes).map((route) => ({ kind: "GRPCRoute", ...route })),
  ];
  return routes.flatMap(({ kind, metadata, spec: { hostnames = [] } }) => {
    const missing = hostnames.filter((hostname) => uncovered.get(`${kind} ${keyOf(metadata)} ${hostname}`));
    if (missing.length === 0 || metadata.source) return [];
    const message = `Its listener has no certificate for ${missing.join(" or ")}, so clients refuse the connection. Add one to the listener, or correct spec.hostnames.`;
    return note(refTo(kind, metadata), "hostnames", message);
  });
}

/** Says, for each route and hostname, whether all the listeners that serve it lack a certificate for it. */
function uncoveredByRoute({ ir, tenant }: Snapshot): Map<string, boolean> {
  // Another namespace's Ingress may bring the certificate for a tenant's hostname.
  const chains = new Map(
    valuesIn((tenant?.ir ?? ir).listeners).flatMap((listener) =>
      listener.chains.map((chain) => [keyIn(listener.gateway, chain.name), { listener, chain }] as const),
    ),
  );
  const uncovered = new Map<string, boolean>();
  for (const { gateway, routeConfiguration, hostname, rules, misdirected } of valuesIn(ir.virtualHosts)) {
    const served = chains.get(keyIn(gateway, routeConfiguration));
    if (!served || misdirected) continue;
    const { listener, chain } = served;
    // If the listener has this very hostname, the problem is the listener's.
    const isFine =
      hostname === chain.serverName ||
      isCovered(certificatesOf(ir, gateway, tlsFor(listener, chain, hostname)), hostname);
    for (const { origin } of rules) {
      const key = `${origin.kind} ${keyOf(origin)} ${hostname}`;
      uncovered.set(key, !isFine && (uncovered.get(key) ?? true));
    }
  }
  return uncovered;
}

/** With no certificate, the proxy does not terminate TLS. */
function isCovered(certificates: readonly Certificate[], hostname: string): boolean {
  return certificates.length === 0 || certificates.some((certificate) => isFor(certificate, hostname));
}

/** A certificate serves a wildcard if it is for any of its hosts. One with no name at all is a placeholder, or for an address. */
function isFor({ names }: Certificate, hostname: string): boolean {
  if (isWildcard(hostname) && names.some((name) => intersect(name, hostname) === name)) return true;
  return names.length === 0 || isCertifiedFor(names, hostname);
}

function note(ref: ObjectRef, field: string, message: string): ProblemNote {
  const at = Field.of(wholeObject(ref), "spec", field);
  return { ref, problem: new Problem(at, "HostnameNotCovered", message, "warning") };
}
