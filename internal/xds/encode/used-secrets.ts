// Makes the SDS resources: the key pairs of listeners and backends, the CA certificates that those trust, and the secrets
// of OIDC logins. It gathers them from the parts of the IR that use them, and secret.ts encodes each one.
//
// A `Collection` is a keyed set of values that is updated incrementally (collection/collection.ts). `expand` lists the
// items inside its values, once for each Gateway and name, and `encodeEach` is a cached map from values to resources.
// An *access listener* is the internal listener for a TrafficPolicy's rules that are not inline.
// Routes call it by ext_authz.
import type { Collection } from "../../collection/collection.ts";
import { expand } from "../../collection/expand.ts";
import type { AccessListener } from "../../ir/access.ts";
import type { GatewayBackend } from "../../ir/backend.ts";
import { allChains, type Certificate, type Listener } from "../../ir/gateway.ts";
import type { TrustBundle } from "../../ir/trust-bundle.ts";
import { keyInGateway } from "../../ir/keys.ts";
import type { Resource } from "../resource.ts";
import { accessListenerSecrets } from "./access/rules.ts";
import { KEY_PAIR_RECOVERY, TRUST_BUNDLE_RECOVERY } from "./recovery-strategies.ts";
import { encodeGenericSecret, encodeKeyPair, encodeTrustBundle } from "./secret.ts";
import { encodeEach, union } from "./stages.ts";
import { trustBundleSecretName } from "./tls.ts";

/** Returns every secret that a Gateway's proxies need. One that several listeners or backends use is there once. */
export function usedSecrets(
  certificates: Collection<Certificate>,
  listeners: Collection<Listener>,
  backends: Collection<GatewayBackend>,
  accessListeners: Collection<AccessListener>,
): Collection<Resource> {
  const trustBundles = expand("trustBundles", [listeners, backends], trustBundleSecrets, keyInGateway);
  const loginSecrets = expand(
    "loginSecrets",
    [accessListeners],
    (accessListener) =>
      accessListenerSecrets(accessListener).map((secret) => ({ gateway: accessListener.gateway, ...secret })),
    keyInGateway,
  );
  return union("sds", [
    encodeEach("encodedLoginSecrets", loginSecrets, encodeGenericSecret),
    encodeEach("encodedPairs", certificates, encodeKeyPair, KEY_PAIR_RECOVERY),
    encodeEach("encodedBundles", trustBundles, encodeTrustBundle, TRUST_BUNDLE_RECOVERY),
  ]);
}

/** The trust bundles of a listener or a backend, under their names in SDS. */
function trustBundleSecrets(owner: Listener | GatewayBackend): (TrustBundle & { gateway: string })[] {
  const { gateway } = owner;
  return trustBundlesOf(owner).map((bundle) => ({ ...bundle, gateway, name: trustBundleSecretName(bundle.name) }));
}

function trustBundlesOf(owner: Listener | GatewayBackend): TrustBundle[] {
  // Only a listener has filter chains.
  if ("chains" in owner) return allChains(owner).flatMap(({ tls }) => tls?.clientValidation?.bundle ?? []);
  return typeof owner.tls === "object" && owner.tls.bundle ? [owner.tls.bundle] : [];
}
