// Lets one filter chain serve thousands of certificates, with Envoy's on-demand selector. The chain names no
// certificate, so a new one changes no chain. At a handshake, the selector takes the SDS secret whose name is the SNI.
//
// By itself, it would ask the controller for that secret then. So clusters that get no traffic subscribe to all the
// secrets beforehand. Envoy shares a subscription among those who need it, and so no handshake waits for the
// controller.
import { crc32 } from "node:zlib";
import { ClusterSchema } from "../../../api/envoy/envoy/config/cluster/v3/cluster_pb.ts";
import { ConfigSchema as OverrideMapperSchema } from "../../../api/envoy/envoy/extensions/transport_sockets/tls/cert_mappers/filter_state_override/v3/config_pb.ts";
import { SNISchema } from "../../../api/envoy/envoy/extensions/transport_sockets/tls/cert_mappers/sni/v3/config_pb.ts";
import { ConfigSchema as OnDemandSchema } from "../../../api/envoy/envoy/extensions/transport_sockets/tls/cert_selectors/on_demand_secret/v3/config_pb.ts";
import { UpstreamTlsContextSchema } from "../../../api/envoy/envoy/extensions/transport_sockets/tls/v3/tls_pb.ts";
import type { Collection } from "../../collection/collection.ts";
import { derive } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import type { Certificate } from "../../ir/gateway.ts";
import { keyIn, keyInGateway } from "../../ir/keys.ts";
import type { Resource } from "../resource.ts";
import { encode, extension, FROM_ADS, typedExtension } from "./common.ts";
import { encodeEach } from "./stages.ts";

const SELECTOR = "envoy.tls.certificate_selectors.on_demand_secret";
/** Envoy requires a default secret for connections without SNI, but none of those reaches such a chain. */
const UNUSED = { defaultValue: "unused" };
/** A change to a cluster makes Envoy load all its certificates again, so they are spread over this many. */
const CLUSTERS = 256;

/** The `custom_tls_certificate_selector` of a chain that picks its certificate by SNI. */
export const SELECTOR_BY_SNI = typedExtension(
  extension(SELECTOR, OnDemandSchema, {
    configSource: FROM_ADS,
    certificateMapper: typedExtension(extension("envoy.tls.certificate_mappers.sni", SNISchema, UNUSED)),
  }),
);

/** One of the clusters, with the names of the secrets that it subscribes to. */
interface Subscriber {
  readonly gateway: string;
  readonly name: string;
  readonly secrets: readonly string[];
}

/** Returns the clusters that subscribe to the certificates which are picked by SNI. */
export function subscribingClusters(certificates: Collection<Certificate>): Collection<Resource> {
  const subscriptions = derive("certificateSubscriptions", certificates, ({ gateway, name, isForServerName }) =>
    isForServerName ? { gateway, cluster: `certificates:${crc32(name) % CLUSTERS}`, secret: name } : undefined,
  );
  const byCluster = new Index(subscriptions, ({ gateway, cluster }) => keyIn(gateway, cluster));
  const clusters = expand(
    "certificateClusters",
    [subscriptions],
    ({ gateway, cluster }) => [{ gateway, name: cluster }],
    keyInGateway,
  );
  const subscribers = derive("certificateSubscribers", clusters, (cluster, read, key): Subscriber => ({
    ...cluster,
    secrets: read.lookup(byCluster, key).map(({ secret }) => secret),
  }));
  return encodeEach("encodedCertificateSubscribers", subscribers, encodeSubscriber);
}

/** Envoy shares a subscription only among on-demand selectors, so the cluster has one too. */
function encodeSubscriber({ name, secrets }: Subscriber): Uint8Array {
  const mapper = extension(
    "envoy.tls.upstream_certificate_mappers.filter_state_override",
    OverrideMapperSchema,
    UNUSED,
  );
  const selector = extension(SELECTOR, OnDemandSchema, {
    configSource: FROM_ADS,
    certificateMapper: typedExtension(mapper),
    prefetchSecretNames: [...secrets],
  });
  return encode(ClusterSchema, {
    name,
    transportSocket: extension("envoy.transport_sockets.tls", UpstreamTlsContextSchema, {
      maxSessionKeys: 0,
      commonTlsContext: { customTlsCertificateSelector: typedExtension(selector) },
    }),
  });
}
