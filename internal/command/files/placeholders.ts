// Makes up the inputs that a one-off command cannot have, so that it translates as a running Postern would. Those are
// Secrets, which are seldom in the files and never leave a cluster, and the discovery documents of OIDC issuers, since
// the commands ask no issuer. A Secret's *shape* is what the admin API tells of it: which keys it has, and whether each
// is usable.
import { uniq } from "es-toolkit";
import type { PipelineToIr } from "../../controller/pipeline.ts";
import { objectsNamedBy } from "../../inspect/ingress-references.ts";
import type { SecretShape } from "../../inspect/inputs.ts";
import { valuesIn } from "../../inspect/snapshot.ts";
import { keyOf, type NamespacedName } from "../../object/ref.ts";
import { type Gateway, issuerKey, type ListenerSet, type Secret, type XBackend } from "../../table/resources.ts";
import type { Table } from "../../table/table.ts";
import { secretsNamedBy } from "../../translator/tls/secrets.ts";
import { ACCESS_SECRET_FORMATS, secretsNamedByPolicy } from "../../translator/policy/access/rule-secrets.ts";
import { CERTIFICATE_ONLY } from "../../translator/gateway/listeners.ts";
import { placeholderCertificate } from "./placeholder-certificate.ts";

/** The DNS names and the expiry of a certificate. */
type KeyPairShape = Exclude<SecretShape["pair"], false | undefined>;

const NEVER_EXPIRING: KeyPairShape = { names: [], expiresAt: Date.UTC(9999, 0) };

/** A Secret that `--assume-secrets` makes up is valid for every use. */
const VALID_FOR_ANY_USE: SecretShape = {
  pair: NEVER_EXPIRING,
  // `pair` is the TLS certificate with its key, and `authorities` the CA bundle.
  // The rest are credentials for access rules.
  authorities: true,
  ...Object.fromEntries(ACCESS_SECRET_FORMATS.map(({ key, madeOfKeys }) => [madeOfKeys ?? key, true])),
};

/** The value of a key that the real Secret has, but that cannot be used. */
const UNUSABLE = "?";

/**
 * Adds a placeholder for each Secret that is named but missing. `shapes` describes a cluster's Secrets, and a
 * placeholder for one of them is as valid or invalid as the real one. Any other is added only if `isAssumed` says so
 * of its key, and the keys of those are returned.
 */
export function addPlaceholderSecrets(
  { table, provider }: PipelineToIr,
  shapes: ReadonlyMap<string, SecretShape>,
  isAssumed: (key: string) => boolean,
): string[] {
  const hostnames = hostnamesBySecret(table);
  const named = uniq([
    ...keyPairSecrets(table),
    ...policySecrets(table),
    ...caSecrets(table),
    ...ingressSecrets(table),
  ]);
  const missing = named.filter((key) => !table.secrets.get(key) && (shapes.has(key) || isAssumed(key)));
  for (const key of missing) {
    const names = [...(hostnames.get(key) ?? [])].sort();
    const shape = shapes.get(key) ?? { ...VALID_FOR_ANY_USE, pair: { ...NEVER_EXPIRING, names } };
    provider.inputs.Secret.set(key, placeholderSecret(key, shape));
  }
  return missing.filter((key) => !shapes.has(key));
}

/** Returns the keys of the Secrets that are named for a certificate and its private key. */
function keyPairSecrets(table: Table): string[] {
  const objects: (Gateway | ListenerSet | XBackend)[] = [
    ...valuesIn(table.gateways),
    ...valuesIn(table.listenerSets),
    ...valuesIn(table.xBackends),
  ];
  return objects.flatMap(secretsNamedBy).map(keyOf);
}

/** Returns the keys of the Secrets that TrafficPolicies name. */
function policySecrets(table: Table): string[] {
  return valuesIn(table.trafficPolicies).flatMap((policy) => {
    const { clientCertificate, backendTLS } = policy.spec;
    const { namespace } = policy.metadata;
    const cas = [clientCertificate?.caRef, backendTLS?.caRef].filter((ref) => ref?.kind === "Secret");
    const ofTls = [...cas, backendTLS?.clientCertificateRef].flatMap((ref) => (ref ? { namespace, ...ref } : []));
    return [...secretsNamedByPolicy(policy), ...ofTls].map(keyOf);
  });
}

/** Returns the keys of the Secrets that the served Ingresses name, in `tls` or in an annotation. */
function ingressSecrets(table: Table): string[] {
  const served = valuesIn(table.ingresses).filter(({ metadata }) => table.ingressRoutes.get(keyOf(metadata)));
  return [
    ...valuesIn(table.ingressCertificates).map(({ secret }) => secret),
    ...served.flatMap((ingress) => objectsNamedBy(ingress, "Secret")).map(keyOf),
  ];
}

/**
 * Returns the hostnames that each Secret is named for, by an Ingress's `tls` or a certificate-only listener. Such a
 * certificate is used only if it has the name.
 */
function hostnamesBySecret(table: Table): Map<string, Set<string>> {
  const hostnames = new Map<string, Set<string>>();
  function add(secret: NamespacedName, names: readonly string[]): void {
    hostnames.set(keyOf(secret), new Set([...(hostnames.get(keyOf(secret)) ?? []), ...names]));
  }
  for (const { metadata, tls, rules } of valuesIn(table.ingresses)) {
    const ofRules = rules.map(({ host }) => host).filter(Boolean);
    for (const { secretName: name, hosts } of tls)
      if (name) add({ namespace: metadata.namespace, name }, hosts.length > 0 ? hosts : ofRules);
  }
  for (const { metadata, spec } of [...valuesIn(table.gateways), ...valuesIn(table.listenerSets)]) {
    for (const { hostname, tls } of spec.listeners) {
      if (!hostname || tls?.options?.[CERTIFICATE_ONLY] !== "true") continue;
      for (const ref of tls.certificateRefs ?? []) add({ namespace: metadata.namespace, ...ref }, [hostname]);
    }
  }
  return hostnames;
}

/** Returns the keys of the Secrets that are named for CA certificates, to verify backends or clients. */
function caSecrets(table: Table): string[] {
  const validations = [
    ...valuesIn(table.backendTLSPolicies).map(({ metadata, spec }) => ({ metadata, validation: spec.validation })),
    ...valuesIn(table.xBackends).map(({ metadata, spec }) => ({ metadata, validation: spec.tls.validation })),
    ...valuesIn(table.gateways).flatMap(({ metadata, spec }) => {
      const { default: defaultTls, perPort = [] } = spec.tls?.frontend ?? {};
      const frontends = [defaultTls, ...perPort.map(({ tls }) => tls)];
      return frontends.map((tls) => ({ metadata, validation: tls?.validation }));
    }),
  ];
  return validations.flatMap(({ metadata: { namespace }, validation }) =>
    (validation?.caCertificateRefs ?? [])
      .filter((ref) => ref.kind === "Secret")
      .map((ref) => keyOf({ namespace, ...ref })),
  );
}

/**
 * Makes a Secret of the given shape. Its credentials are derived from `key`, its namespace and name, so both sides of a
 * diff get the same ones, and a switch to another Secret shows as a change.
 */
function placeholderSecret(key: string, { pair, ...otherFields }: SecretShape): Secret {
  const usable = {
    hasRevocations: "true",
    authorities: placeholderKeyPair(NEVER_EXPIRING).certificate,
    ...Object.fromEntries(
      ACCESS_SECRET_FORMATS.map((format) => [format.madeOfKeys ?? format.key, format.placeholder(key)]),
    ),
  };
  const texts: Record<string, string> = {};
  for (const [field, isUsable] of Object.entries(otherFields))
    texts[field] = isUsable ? String(usable[field as keyof typeof usable]) : UNUSABLE;
  if (pair === false) Object.assign(texts, { certificate: UNUSABLE, privateKey: UNUSABLE });
  else if (pair) Object.assign(texts, placeholderKeyPair(pair));
  return Object.fromEntries(Object.entries(texts).map(([field, text]) => [field, btoa(text)]));
}

/** One certificate is made for each shape, so that both sides of a diff get the same bytes. */
const keyPairsByShape = new Map<string, Secret>();

function placeholderKeyPair(shape: KeyPairShape): Secret {
  const pair = keyPairsByShape.get(JSON.stringify(shape)) ?? placeholderCertificate(shape.names, shape.expiresAt);
  keyPairsByShape.set(JSON.stringify(shape), pair);
  return pair;
}

/** Makes up a discovery document for each issuer that a policy needs and that has not been asked. */
export function addPlaceholderIssuers({ wantedIssuers, provider }: PipelineToIr): void {
  for (const wanted of valuesIn(wantedIssuers)) {
    if (provider.issuers.get(issuerKey(wanted))) continue;
    const { url } = wanted;
    const base = url.replace(/\/$/, "");
    provider.issuers.set(issuerKey(wanted), {
      endpoints: {
        issuer: url,
        jwksURL: `${base}/keys`,
        authorizationURL: `${base}/authorize`,
        tokenURL: `${base}/token`,
      },
    });
  }
}
