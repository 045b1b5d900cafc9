// Removes everything confidential from a Postern's exported inputs, before the admin API sends them to a command. Each
// Secret is reduced to a description, from which the command makes up one that translates the same way.
import { inSlices } from "../collection/slices.ts";
import type { ConfigMap, Secret, TrafficPolicy } from "../table/resources.ts";
import { normalizeJwks } from "../translator/policy/access/jwks.ts";
import { ACCESS_SECRET_FORMATS } from "../translator/policy/access/rule-secrets.ts";
import { parseData } from "../translator/policy/traffic/secret-data.ts";
import { normalizeChain, usableKeyPair } from "../translator/tls/certificates.ts";
import { caCertificatesOf } from "../translator/tls/trust.ts";
import type { Inputs, SecretShape } from "./inputs.ts";
import { namedConfigMaps } from "./named-config-maps.ts";

/**
 * Returns the inputs with each Secret replaced by its description. It also drops private keys that people put in a
 * ConfigMap's PEM text, the secret parts of each JWKS, and the data of ConfigMaps that no Ingress needs.
 */
export async function withoutSecrets(inputs: Inputs): Promise<Inputs> {
  const {
    Secret: secretObjects = [],
    ConfigMap: configMaps = [],
    TrafficPolicy: policies = [],
    ...rest
  } = inputs.objects;
  // `pause` yields to the event loop when a time slice is used up, so checking thousands of keys does not hold up xDS.
  const pause = inSlices();
  const secrets: [string, SecretShape][] = [];
  for (const [key, secret] of secretObjects as [string, Secret][]) {
    if (Object.keys(secret).length === 0) continue;
    secrets.push([key, describeSecret(secret)]);
    await pause();
  }
  const objects = {
    ...rest,
    ConfigMapData: namedConfigMaps(inputs),
    ConfigMap: [] as [string, ConfigMap][],
    TrafficPolicy: [] as [string, TrafficPolicy][],
  };
  for (const [key, { pem, jwks, claims }] of configMaps as [string, ConfigMap][]) {
    const certificates = pem?.match(/-----BEGIN CERTIFICATE-----[^-]*(-----END CERTIFICATE-----\n?)?/g)?.join("");
    objects.ConfigMap.push([key, { pem: certificates, jwks: jwks && publicKeys(jwks), claims }]);
    await pause();
  }
  for (const [key, policy] of policies as [string, TrafficPolicy][]) {
    const { jwt } = policy.spec;
    const spec = jwt?.jwks ? { ...policy.spec, jwt: { ...jwt, jwks: publicKeys(jwt.jwks) } } : policy.spec;
    objects.TrafficPolicy.push([key, { ...policy, spec }]);
    await pause();
  }
  return { ...inputs, objects, secrets };
}

/**
 * Returns a JWKS with no secret in it. Each HMAC key becomes the same few bytes, and normalising drops the private half
 * of any other.
 */
function publicKeys(jwks: string): string {
  const normal = normalizeJwks(jwks);
  if ("fault" in normal) return JSON.stringify({ keys: [] });
  // "k" is the secret of a symmetric JWK. Its replacement is a fixed placeholder in base64url.
  return JSON.stringify(JSON.parse(normal.value), (name, value: unknown) => (name === "k" ? "c3RhbmQtaW4" : value));
}

/**
 * Says which keys a Secret has and whether each is usable. `pair` is its TLS key pair, and `authorities` its CA bundle.
 */
function describeSecret(secret: Secret): SecretShape {
  const ofAccessRules = ACCESS_SECRET_FORMATS.map((format) => {
    const parsed = parseData(secret, "base64", format);
    return [format.madeOfKeys ?? format.key, parsed && "value" in parsed] as const;
  });
  return {
    pair: secret.certificate || secret.privateKey ? describeKeyPair(secret) : undefined,
    authorities: secret.authorities ? normalizeChain(caCertificatesOf(secret).pem ?? "") !== "" : undefined,
    hasRevocations: secret.hasRevocations ? true : undefined,
    ...Object.fromEntries(ofAccessRules),
  };
}

function describeKeyPair(secret: Secret): SecretShape["pair"] {
  const checked = usableKeyPair(secret);
  if (!checked) return false;
  return { names: checked.names, expiresAt: checked.expiresAt };
}
