// Everything that travels by SDS: key pairs, the CAs of listeners and backends, and the secrets of logins.
import type { Collection } from "../../collection/collection.ts";
import { expand } from "../../collection/expand.ts";
import type { GatewayBackend } from "../../ir/backend.ts";
import type { Checkpoint } from "../../ir/checkpoint.ts";
import { type Certificate, keyInGateway, type Listener, type TrustBundle } from "../../ir/gateway.ts";
import type { Resource } from "../resource.ts";
import { oidcSecrets } from "./checkpoint/oidc.ts";
import { KEY_PAIR, TRUST_BUNDLE } from "./recipes.ts";
import { encodeBundle, encodeGenericSecret, encodeKeyPair } from "./secret.ts";
import { encodeEach, union } from "./stages.ts";
import { bundleName } from "./tls.ts";

export function usedSecrets(
  certificates: Collection<Certificate>,
  listeners: Collection<Listener>,
  backends: Collection<GatewayBackend>,
  checkpoints: Collection<Checkpoint>,
): Collection<Resource> {
  const bundlesOf = (user: Listener | GatewayBackend): TrustBundle[] => {
    if ("chains" in user) return user.chains.flatMap(({ tls }) => tls?.clientValidation?.bundle ?? []);
    return typeof user.tls === "object" ? [user.tls.bundle] : [];
  };
  const bundles = expand<Listener | GatewayBackend, TrustBundle & Pick<Resource, "gateway">>(
    "trustBundles",
    [listeners, backends],
    (user) => bundlesOf(user).map(({ name, pems }) => ({ gateway: user.gateway, name: bundleName(name), pems })),
    keyInGateway,
  );
  const ofLogins = expand(
    "loginSecrets",
    [checkpoints],
    (checkpoint) => oidcSecrets(checkpoint).map((secret) => ({ gateway: checkpoint.gateway, ...secret })),
    keyInGateway,
  );
  return union("sds", [
    encodeEach("encodedLoginSecrets", ofLogins, encodeGenericSecret),
    encodeEach("encodedPairs", certificates, encodeKeyPair, KEY_PAIR),
    encodeEach("encodedBundles", bundles, encodeBundle, TRUST_BUNDLE),
  ]);
}
