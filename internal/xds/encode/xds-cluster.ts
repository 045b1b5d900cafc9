// Encodes the static cluster, in a proxy's bootstrap, by which Envoy reaches Postern's xDS server. On Postern's own machine
// that is a Unix socket or loopback. From a pod it is TLS, with the pod's ServiceAccount token as a bearer token.
import { posix } from "node:path";
import { create, toJsonString } from "@bufbuild/protobuf";
import { ApiVersion } from "../../../api/envoy/envoy/config/core/v3/config_source_pb.ts";
import { CredentialInjectorSchema } from "../../../api/envoy/envoy/extensions/filters/http/credential_injector/v3/credential_injector_pb.ts";
import type { HttpFilterSchema } from "../../../api/envoy/envoy/extensions/filters/network/http_connection_manager/v3/http_connection_manager_pb.ts";
import { GenericSchema } from "../../../api/envoy/envoy/extensions/http/injected_credentials/generic/v3/generic_pb.ts";
import {
  SubjectAltNameMatcher_SanType as SanType,
  TlsParameters_TlsProtocol as TlsProtocol,
} from "../../../api/envoy/envoy/extensions/transport_sockets/tls/v3/common_pb.ts";
import {
  type SdsSecretConfigSchema,
  SecretSchema,
} from "../../../api/envoy/envoy/extensions/transport_sockets/tls/v3/secret_pb.ts";
import { UpstreamTlsContextSchema } from "../../../api/envoy/envoy/extensions/transport_sockets/tls/v3/tls_pb.ts";
import { DiscoveryResponseSchema } from "../../../api/envoy/envoy/service/discovery/v3/discovery_pb.ts";
import { type ClusterInit, dnsCluster, protocolOptions, staticCluster, UPSTREAM_CODEC } from "./cluster-parts.ts";
import { extension, type Init, pack, PACKED, seconds, socketAddress, unixSocket } from "./common.ts";

/** Where a pod has the files with which it verifies Postern and proves who it is. */
export interface CredentialPaths {
  /** The folder that holds `credentialFiles`, and the CAs to trust as `ca.crt`. */
  readonly configDir: string;
  /** The path of a projected ServiceAccount token. */
  readonly tokenFile: string;
}

/** How a pod reaches Postern. */
export interface SecureXdsOptions extends CredentialPaths {
  /** The DNS name of Postern's Service. The server's certificate must have this name. */
  readonly hostname: string;
  readonly port: number;
}

/** How an Envoy on the same machine reaches Postern: the path of a Unix socket, or a port on loopback. */
export type LocalXds = { readonly xdsSocket: string } | { readonly xdsPort: number };

/** The cluster's name. */
export const XDS_CLUSTER = "postern";

/** The names of the two SDS secrets that Envoy reads from files. */
const CA_SECRET = "xds-ca";
const TOKEN_SECRET = "xds-token";

/** Returns the cluster for an Envoy on Postern's own machine, which uses no TLS and sends no token. */
export function localXdsCluster(xds: LocalXds): ClusterInit {
  const address = "xdsSocket" in xds ? unixSocket(xds.xdsSocket) : socketAddress("127.0.0.1", xds.xdsPort);
  return { ...staticCluster(XDS_CLUSTER, address), ...commonSettings([]) };
}

/** Returns the cluster for a pod. Envoy reads the CAs and the token again when they change, so both can rotate. */
export function secureXdsCluster({ hostname, port, configDir }: SecureXdsOptions): ClusterInit {
  const bearerToken = pack(GenericSchema, {
    credential: secretFromFile(configDir, TOKEN_SECRET),
    headerValuePrefix: "Bearer ",
  });
  const filters = [
    extension("envoy.filters.http.credential_injector", CredentialInjectorSchema, {
      credential: { name: "envoy.http.injected_credentials.generic", typedConfig: bearerToken },
    }),
    UPSTREAM_CODEC,
  ];
  const transportSocket = extension("envoy.transport_sockets.tls", UpstreamTlsContextSchema, {
    sni: hostname,
    commonTlsContext: {
      alpnProtocols: ["h2"],
      // As a client, Envoy stops at TLS 1.2 unless told otherwise.
      tlsParams: { tlsMinimumProtocolVersion: TlsProtocol.TLSv1_3, tlsMaximumProtocolVersion: TlsProtocol.TLSv1_3 },
      validationContextType: {
        case: "combinedValidationContext",
        value: {
          validationContextSdsSecretConfig: secretFromFile(configDir, CA_SECRET),
          defaultValidationContext: {
            matchTypedSubjectAltNames: [
              { sanType: SanType.DNS, matcher: { matchPattern: { case: "exact", value: hostname } } },
            ],
          },
        },
      },
    },
  });
  return { ...dnsCluster(XDS_CLUSTER, hostname, port), ...commonSettings(filters), transportSocket };
}

/**
 * The contents of the files that `secureXdsCluster` needs in `configDir`, by name. Envoy reads a file again only if an
 * SDS secret names it, and then on any rename in the file's directory, which is how the kubelet updates a volume.
 */
export function credentialFiles({ configDir, tokenFile }: CredentialPaths): Record<string, string> {
  const trustedCa = { specifier: { case: "filename", value: posix.join(configDir, "ca.crt") } } as const;
  const secret = { specifier: { case: "filename", value: tokenFile } } as const;
  return {
    [fileName(CA_SECRET)]: sdsDocument({
      name: CA_SECRET,
      type: { case: "validationContext", value: { trustedCa } },
    }),
    [fileName(TOKEN_SECRET)]: sdsDocument({ name: TOKEN_SECRET, type: { case: "genericSecret", value: { secret } } }),
  };
}

/** xDS is gRPC, so the cluster speaks HTTP/2. Its pings find a connection that has died silently. */
function commonSettings(httpFilters: Init<typeof HttpFilterSchema>[]): ClusterInit {
  return {
    waitForWarmOnInit: true,
    typedExtensionProtocolOptions: protocolOptions({
      httpFilters,
      upstreamProtocolOptions: {
        case: "explicitHttpConfig",
        value: {
          protocolConfig: {
            case: "http2ProtocolOptions",
            value: { connectionKeepalive: { interval: seconds(30), timeout: seconds(10) } },
          },
        },
      },
    }),
  };
}

function secretFromFile(configDir: string, name: string): Init<typeof SdsSecretConfigSchema> {
  const path = posix.join(configDir, fileName(name));
  return {
    name,
    sdsConfig: {
      configSourceSpecifier: { case: "pathConfigSource", value: { path } },
      resourceApiVersion: ApiVersion.V3,
    },
  };
}

function fileName(secretName: string): string {
  return `${secretName}.json`;
}

/** The content of a file from which Envoy loads one SDS secret. */
function sdsDocument(secret: Init<typeof SecretSchema>): string {
  const response = create(DiscoveryResponseSchema, { resources: [pack(SecretSchema, secret)] });
  return toJsonString(DiscoveryResponseSchema, response, {
    registry: PACKED,
    useProtoFieldName: true,
  });
}
