// What Postern translates, and with which settings, so that a command can translate it again with a change made.
import { inSlices } from "../collection/slices.ts";
import { valuesIn, type World } from "../explain/world.ts";
import type { ConfigLayers } from "../ir/gateway.ts";
import type { AcceptClasses } from "../provider/election.ts";
import type { Provider } from "../provider/provider.ts";
import type { ConfigMap, Secret, TrafficPolicy } from "../table/resources.ts";
import { Problem } from "../translator/conditions.ts";
import { parseApiKeys, parseUsers } from "../translator/policy/traffic/access.ts";
import { normalizeJwks } from "../translator/policy/traffic/jwks.ts";
import type { Settings } from "../translator/settings.ts";
import { checkSecret } from "../translator/tls/certificates.ts";

/** The flags that bear on what becomes of an object. */
export interface Operator {
  readonly settings: Settings;
  readonly acceptClasses: AcceptClasses;
  readonly proxyImage?: string;
  readonly watchNamespaces?: readonly string[];
}

export interface Translating extends World {
  readonly provider: Provider;
  readonly operator: Operator;
}

export type InputName = keyof Provider["inputs"];

export interface Inputs {
  readonly operator: Operator;
  /** As the table has them, by key. */
  readonly objects: { readonly [Name in InputName]?: readonly (readonly [string, unknown])[] };
  /** The last valid settings of each Gateway. */
  readonly savedConfigs: readonly (readonly [string, ConfigLayers])[];
  /** Takes the place of `objects.Secret` once the inputs leave the process. */
  readonly secrets?: readonly (readonly [string, SecretShape])[];
}

/** Which of a Secret's keys are there, and whether each can be used. */
export interface SecretShape extends Partial<Record<"users" | "apiKeys" | "clientSecret" | "jwks", boolean>> {
  /** What any client sees in a handshake. */
  readonly pair?: { readonly names: readonly string[]; readonly expiresAt: number } | false;
}

export function inputsOf({ provider, operator, ir, statuses }: Translating): Inputs {
  const objects = Object.entries(provider.inputs).map(([name, input]) => [name, [...input.entries()]] as const);
  // The stored status may be behind, and files have none.
  const policies = [...provider.inputs.TrafficPolicy.entries()].map(
    ([key, policy]) => [key, { ...policy, savedProtected: statuses.TrafficPolicy.get(key)?.protected }] as const,
  );
  return {
    operator,
    objects: { ...Object.fromEntries(objects), TrafficPolicy: policies },
    savedConfigs: valuesIn(ir.gateways).flatMap(({ name, layers }) => (layers ? [[name, layers] as const] : [])),
  };
}

export async function withoutSecrets(inputs: Inputs): Promise<Inputs> {
  const { Secret: all = [], ConfigMap: maps = [], TrafficPolicy: policies = [], ...rest } = inputs.objects;
  // Checking thousands of keys must not hold up xDS.
  const pause = inSlices();
  const secrets: [string, SecretShape][] = [];
  for (const [key, secret] of all as [string, Secret][]) {
    if (Object.keys(secret).length === 0) continue;
    secrets.push([key, shapeOf(secret)]);
    await pause();
  }
  const objects = { ...rest, ConfigMap: [] as [string, ConfigMap][], TrafficPolicy: [] as [string, TrafficPolicy][] };
  for (const [key, { pem, jwks }] of maps as [string, ConfigMap][]) {
    const certificates = pem?.match(/-----BEGIN CERTIFICATE-----[^-]*(-----END CERTIFICATE-----\n?)?/g)?.join("");
    objects.ConfigMap.push([key, { pem: certificates, jwks: jwks && publicKeys(jwks) }]);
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

/** Each HMAC key becomes the same few bytes. Normalising drops the private half of any other. */
function publicKeys(jwks: string): string {
  const normal = normalizeJwks(jwks, "");
  if (normal instanceof Problem) return JSON.stringify({ keys: [] });
  return JSON.stringify(JSON.parse(normal), (name, value: unknown) => (name === "k" ? "c3RhbmQtaW4" : value));
}

function shapeOf(secret: Secret): SecretShape {
  const isUsable = (value: string | undefined, check: (text: string) => unknown): boolean | undefined => {
    const text = new TextDecoder().decode(Buffer.from(value ?? "", "base64")).trim();
    return text ? !(check(text) instanceof Problem) : undefined;
  };
  return {
    pair: secret.certificate || secret.privateKey ? pairOf(secret) : undefined,
    users: isUsable(secret.users, (text) => parseUsers(text, "")),
    apiKeys: isUsable(secret.apiKeys, (text) => parseApiKeys(text, "")),
    clientSecret: isUsable(secret.clientSecret, String),
    jwks: isUsable(secret.jwks, (text) => normalizeJwks(text, "")),
  };
}

function pairOf(secret: Secret): SecretShape["pair"] {
  const checked = checkSecret(secret);
  if ("fault" in checked) return false;
  const { names } = checked;
  return { names, expiresAt: checked.expiresAt };
}
