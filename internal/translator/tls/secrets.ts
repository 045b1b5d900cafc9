// Parses each TLS Secret that a Gateway, a ListenerSet or an XBackend names, resolves those references, and at the end
// of translation lists the key pairs that each Gateway's proxy is sent by SDS. Listeners and backends carry only a
// Secret's namespace/name, so a renewed certificate leaves their IR as it is.
//
// `derive` is a cached map over a collection, and `expand` a cached flatMap whose items get keys of their own. A
// derived entry is recomputed when its source, or anything that it got through `read`, changes (see
// collection/collection.ts).
import type { GatewayCertificateRef } from "../../../api/gateway/types.ts";
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import type { GatewayBackend } from "../../ir/backend.ts";
import type { Certificate, Listener, ListenerTls } from "../../ir/gateway.ts";
import { keyInGateway } from "../../ir/keys.ts";
import type { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { keyOf, type ObjectRef, refTo } from "../../object/ref.ts";
import type { Gateway, ListenerSet, TrafficPolicy, XBackend } from "../../table/resources.ts";
import type { Table } from "../../table/table.ts";
import { allChains } from "../../ir/gateway.ts";
import type { IngressCertificate } from "../../table/ingress.ts";
import { checkGrant, type Referrer } from "../grants.ts";
import { checkSecret, type KeyPair } from "./certificates.ts";

/** A Secret's key pair, or why it cannot be used. */
export type CheckedSecret = (KeyPair & { readonly secretRef: ObjectRef }) | Problem;

/** Parses the Secrets that some object names as a certificate, each once, and no others. */
export function secretCollection(table: Table): Collection<CheckedSecret> {
  const named = expand<Gateway | ListenerSet | XBackend | TrafficPolicy | IngressCertificate, ObjectRef>(
    "namedSecrets",
    [table.gateways, table.listenerSets, table.xBackends, table.trafficPolicies, table.ingressCertificates],
    (object) => {
      if ("secretRef" in object) return [object.secretRef];
      return "targetRefs" in object.spec
        ? clientCertificateOf(object as TrafficPolicy)
        : secretsNamedBy(object as Gateway);
    },
    keyOf,
  );
  return derive("checkedSecrets", named, (secretRef, read, key) => {
    const secret = read.get(table.secrets, key);
    if (!secret) return undefined;
    const pair = checkSecret(secret, secretRef);
    return pair instanceof Problem ? pair : { ...pair, secretRef };
  });
}

function clientCertificateOf({ metadata, spec }: TrafficPolicy): ObjectRef[] {
  const ref = spec.backendTLS?.clientCertificateRef;
  return ref ? [refTo("Secret", { namespace: metadata.namespace, ...ref })] : [];
}

/** Lists the Secrets that an object names for its listeners or as a client certificate, whether or not it may use them. */
export function secretsNamedBy({ metadata, spec }: Gateway | ListenerSet | XBackend): ObjectRef[] {
  const refs = certificateRefsIn(spec).filter((ref) => !!ref);
  return refs.map((ref) => refTo("Secret", { namespace: metadata.namespace, ...ref }));
}

function certificateRefsIn(spec: (Gateway | ListenerSet | XBackend)["spec"]): (GatewayCertificateRef | undefined)[] {
  const isXBackend = !("listeners" in spec);
  if (isXBackend) return [spec.tls.clientCertificateRef];
  const clientCertificateRef = "tls" in spec ? spec.tls?.backend?.clientCertificateRef : undefined;
  return [...spec.listeners.flatMap(({ tls }) => tls?.certificateRefs ?? []), clientCertificateRef];
}

/**
 * Resolves the reference at `field` to the namespace/name of a usable Secret. `reason` is the condition reason for a
 * problem, which the Gateway API names differently for a listener's certificate and for a client certificate.
 */
export function resolveCertificate(
  table: Table,
  secrets: Collection<CheckedSecret>,
  read: Read,
  from: Referrer,
  { group, kind, namespace = from.namespace, name }: GatewayCertificateRef,
  field: Field,
  reason: string,
): string | Problem {
  const denied = checkGrant(table, read, from, { group, kind, namespace, name }, field);
  if (denied) return denied;
  if (group !== "" || kind !== "Secret")
    return new Problem(field, reason, `${field} names kind ${kind} of group "${group}". Name a Secret.`);

  const key = keyOf({ namespace, name });
  const secret = read.get(secrets, key);
  if (!secret) {
    const message = `${field} names Secret ${key}, which does not exist. Create it, or correct the name.`;
    return new Problem(field, reason, message);
  }
  return secret instanceof Problem ? secret.with({ reason }) : key;
}

/** Lists the key pairs that each Gateway's listeners and backends use, so that its proxy is sent those and no others. */
export function certificateCollection(
  secrets: Collection<CheckedSecret>,
  listeners: Collection<Listener>,
  backends: Collection<GatewayBackend>,
): Collection<Certificate> {
  const uses = expand<Listener | GatewayBackend, Pick<Certificate, "gateway" | "name" | "secret">>(
    "usedSecrets",
    [listeners, backends],
    (listenerOrBackend) =>
      certificatesUsedBy(listenerOrBackend).map((use) => ({ gateway: listenerOrBackend.gateway, ...use })),
    keyInGateway,
  );
  return derive("certificates", uses, (use, read) => {
    const secret = read.get(secrets, use.secret);
    if (!secret || secret instanceof Problem) return undefined;
    // `keyType` is only for checking listeners, and is not part of the IR.
    const { keyType: _, ...pair } = secret;
    return { ...use, ...pair };
  });
}

/** Lists the certificates that a listener serves or a backend is shown, each as its SDS `name` and its `secret`. */
function certificatesUsedBy(listenerOrBackend: Listener | GatewayBackend): ListenerTls["certificates"] {
  const isListener = "chains" in listenerOrBackend;
  if (isListener) return allChains(listenerOrBackend).flatMap(({ tls }) => tls?.certificates ?? []);
  const secret = typeof listenerOrBackend.tls === "object" ? listenerOrBackend.tls.clientCertificate : undefined;
  return secret ? [{ name: secret, secret }] : [];
}
