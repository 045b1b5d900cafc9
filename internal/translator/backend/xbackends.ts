// Checks each XBackend, the Gateway API's experimental kind for a backend that is an external hostname or a set of pods.
// This is done once for the object, whoever names it. The result gives its status, and kinds/xbackend.ts resolves
// backendRefs with it.
import { isIP } from "node:net";
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import type { Backend, BackendTls, Target } from "../../ir/backend.ts";
import type { Session } from "../../ir/http.ts";
import { Field } from "../../object/field.ts";
import { invalid, Problem, unsupported } from "../../object/problem.ts";
import { refTo, titleOf } from "../../object/ref.ts";
import { EXPERIMENTAL_GROUP, type ObjectMeta, type XBackend } from "../../table/resources.ts";
import type { Table } from "../../table/table.ts";
import { translateSession } from "../route/http/session.ts";
import { type CheckedSecret, resolveCertificate } from "../tls/secrets.ts";
import { checkValidation } from "../tls/validation.ts";
import type { ExternalHosts } from "./external-hosts.ts";

/** An XBackend with its references resolved. */
export interface CheckedXBackend {
  readonly metadata: ObjectMeta;
  /** The backend that it describes, or why no route may use it. */
  readonly value: ValidXBackend | Problem;
  /** Its invalid references, for ResolvedRefs. It can be valid despite some, if another CA certificate is left. */
  readonly unresolved: readonly Problem[];
}

interface ValidXBackend {
  readonly target: Target;
  /** It is undefined if the route that names the XBackend decides. */
  readonly protocol?: Backend["protocol"];
  readonly tls?: BackendTls;
  readonly session?: Session;
}

/** What the proxy speaks for each value of `spec.protocol`. With any other value, the route decides. */
const PROTOCOLS: Partial<Record<string, Backend["protocol"]>> = {
  HTTP11: "http1",
  WSS: "http1",
  HTTP2: "h2c",
  H2C: "h2c",
  GRPC: "h2c",
  TCP: "tcp",
};

/** Matches a Service's DNS name, such as "web.shop.svc" or "web.shop.svc.cluster.local". */
const SERVICE_HOSTNAME = /\.svc(\.|$)/;

/**
 * Checks every XBackend, by its namespace/name. `derive` checks one again when it, or anything that it reads, changes.
 */
export function xBackendCollection(
  table: Table,
  secrets: Collection<CheckedSecret>,
  externalHosts: ExternalHosts,
): Collection<CheckedXBackend> {
  return derive("checkedXBackends", table.xBackends, (xBackend, read): CheckedXBackend => {
    const { metadata, spec } = xBackend;
    const ref = refTo("XBackend", metadata);
    const { tls, unresolved } = checkTls(table, secrets, read, xBackend);
    const target = checkTarget(externalHosts, read, xBackend);
    const session =
      spec.sessionPersistence && translateSession(spec.sessionPersistence, Field.of(ref, "spec"), titleOf(ref));
    if (target instanceof Problem) return { metadata, unresolved, value: target };
    if (tls instanceof Problem) return { metadata, unresolved, value: tls };
    if (session instanceof Problem) return { metadata, unresolved, value: session };
    return { metadata, unresolved, value: { target, protocol: PROTOCOLS[spec.protocol ?? ""], tls, session } };
  });
}

/** Returns where the XBackend's endpoints come from: selected pods or a DNS name. */
function checkTarget(externalHosts: ExternalHosts, read: Read, { metadata, spec }: XBackend): Target | Problem {
  const { namespace } = metadata;
  const ref = refTo("XBackend", metadata);
  const field = Field.of(ref, "spec");
  const port = spec.port.number;
  if (spec.protocol === "MCP") return unsupported(field.child("protocol"), "spec.protocol MCP", "Use HTTP.");
  if (!port) return invalid(field.child("port"), "has no number. Add one.");
  if (!spec.externalHostname)
    return { type: "pods", ref, namespace, labels: spec.endpointSelector?.matchLabels ?? {}, port };

  const { hostname } = spec.externalHostname;
  const verdict = externalHosts.check(read, { list: "backends", namespace, hostname, port });
  if (verdict.refusal !== undefined)
    return unsupported(field.child("externalHostname"), "spec.externalHostname", verdict.refusal);
  // Either would reach another namespace's Service without a ReferenceGrant.
  if (isIP(hostname) || SERVICE_HOSTNAME.test(hostname))
    return invalid(field.child("externalHostname"), "is an IP address or a Service's name. Use an external DNS name.");
  return { type: "dns", ref, hostname, port, ...verdict };
}

/**
 * Translates `spec.tls`, and lists its invalid references. `tls` is undefined if the XBackend is reached without TLS.
 */
function checkTls(
  table: Table,
  secrets: Collection<CheckedSecret>,
  read: Read,
  { metadata, spec }: XBackend,
): { tls?: BackendTls | Problem; unresolved: readonly Problem[] } {
  const { validation, clientCertificateRef } = spec.tls;
  if (!validation) return { unresolved: [] };
  const referrer = { group: EXPERIMENTAL_GROUP, kind: "XBackend", namespace: metadata.namespace };
  const field = Field.of(refTo("XBackend", metadata), "spec", "tls");
  const { tls, unresolved } = checkValidation(table, read, referrer, validation, field.child("validation"));

  const refField = field.child("clientCertificateRef");
  const clientCertificate =
    clientCertificateRef &&
    resolveCertificate(table, secrets, read, referrer, clientCertificateRef, refField, "InvalidClientCertificateRef");
  if (clientCertificate instanceof Problem)
    return { tls: clientCertificate, unresolved: [...unresolved, clientCertificate] };
  return { tls: tls instanceof Problem ? tls : { ...tls, clientCertificate }, unresolved };
}
