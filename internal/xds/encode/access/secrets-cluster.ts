// Encodes a cluster that gets no requests, and exists only to make Envoy subscribe to some SDS secrets. They are those
// of an *access listener*, the internal listener that runs one TrafficPolicy's access rules, such as an OIDC login.
// Envoy never asks for the secrets of a filter that ECDS brings to a running listener. It does ask for a cluster's
// secrets, and shares them with filters. Clusters are sent first, so the secrets are there when the filter arrives.
import { ClusterSchema } from "../../../../api/envoy/envoy/config/cluster/v3/cluster_pb.ts";
import { CredentialInjectorSchema } from "../../../../api/envoy/envoy/extensions/filters/http/credential_injector/v3/credential_injector_pb.ts";
import { GenericSchema } from "../../../../api/envoy/envoy/extensions/http/injected_credentials/generic/v3/generic_pb.ts";
import type { AccessListener } from "../../../ir/access.ts";
import { protocolOptions, UPSTREAM_CODEC } from "../cluster-parts.ts";
import { encode, extension, FROM_ADS, typedExtension } from "../common.ts";
import { accessListenerSecrets } from "./rules.ts";

interface SecretsCluster {
  readonly gateway: string;
  /** The name of the cluster. */
  readonly name: string;
  /** The names of the SDS secrets. */
  readonly secrets: readonly string[];
}

/** Returns the cluster for an access listener's secrets, or undefined if it takes no secret by SDS. */
export function secretsClusterFor(accessListener: AccessListener): SecretsCluster | undefined {
  const secrets = accessListenerSecrets(accessListener).map(({ name }) => name);
  if (secrets.length === 0) return undefined;
  return { gateway: accessListener.gateway, name: `${accessListener.name}:secrets`, secrets };
}

/** Encodes the CDS resource. Each secret is named by an upstream credential_injector filter, which never runs. */
export function encodeSecretsCluster({ name, secrets }: SecretsCluster): Uint8Array {
  const injectors = secrets.map((secret) =>
    extension("envoy.filters.http.credential_injector", CredentialInjectorSchema, {
      credential: typedExtension(
        extension("secret", GenericSchema, { credential: { name: secret, sdsConfig: FROM_ADS } }),
      ),
    }),
  );
  return encode(ClusterSchema, {
    name,
    typedExtensionProtocolOptions: protocolOptions({
      upstreamProtocolOptions: {
        case: "explicitHttpConfig",
        value: { protocolConfig: { case: "httpProtocolOptions", value: {} } },
      },
      httpFilters: [...injectors, UPSTREAM_CODEC],
    }),
  });
}
