// Encodes the TLS transport sockets of listeners (downstream) and of clusters (upstream). They hold only the names of their
// certificates and CAs, which travel by SDS, so that rotating one drains no connection.
import type { TransportSocketSchema } from "../../../api/envoy/envoy/config/core/v3/base_pb.ts";
import {
  CertificateValidationContext_TrustChainVerification as Verification,
  type CertificateValidationContextSchema,
  SubjectAltNameMatcher_SanType as SanType,
  TlsParameters_TlsProtocol as Version,
} from "../../../api/envoy/envoy/extensions/transport_sockets/tls/v3/common_pb.ts";
import {
  type CommonTlsContextSchema,
  DownstreamTlsContextSchema,
  UpstreamTlsContextSchema,
} from "../../../api/envoy/envoy/extensions/transport_sockets/tls/v3/tls_pb.ts";
import type { BackendTls } from "../../ir/backend.ts";
import type { TlsParameters, TlsVersion } from "../../ir/clients.ts";
import type { ListenerTls } from "../../ir/gateway.ts";
import type { TrustBundle } from "../../ir/trust-bundle.ts";
import { extension, FROM_ADS, type Init } from "./common.ts";
import { SELECTOR_BY_SNI } from "./certificates-by-sni.ts";

const NAME = "envoy.transport_sockets.tls";

const VERSIONS: Record<TlsVersion, Version> = {
  "TLSv1.0": Version.TLSv1_0,
  "TLSv1.1": Version.TLSv1_1,
  "TLSv1.2": Version.TLSv1_2,
  "TLSv1.3": Version.TLSv1_3,
};

/**
 * The curves and signatures that are offered: Envoy's defaults in their order, plus the curves and key types that those
 * leave out.
 */
const ALGORITHMS = {
  ecdhCurves: ["X25519MLKEM768", "X25519", "P-256", "P-384", "P-521"],
  signatureAlgorithms: [
    "ecdsa_secp256r1_sha256",
    "rsa_pss_rsae_sha256",
    "rsa_pkcs1_sha256",
    "ecdsa_secp384r1_sha384",
    "rsa_pss_rsae_sha384",
    "rsa_pkcs1_sha384",
    "rsa_pss_rsae_sha512",
    "rsa_pkcs1_sha512",
    "ecdsa_secp521r1_sha512",
    "ed25519",
    "rsa_pkcs1_sha1",
  ],
};

/** Returns the transport socket with which a filter chain terminates TLS, and verifies clients if the listener asks for that. */
export function downstreamTls(
  { certificates, clientValidation }: ListenerTls,
  alpnProtocols: string[],
  parameters: TlsParameters | undefined,
): Init<typeof TransportSocketSchema> {
  // If client certificates are optional, the backend is told whether one was verified. A resumed session does not keep
  // that fact, so resumption is off in that case.
  // Envoy also cannot resume a session whose certificate it picked by SNI.
  const bySni = !!certificates[0]?.isForServerName;
  const mayResume = !bySni && (clientValidation?.required ?? true);
  return extension(NAME, DownstreamTlsContextSchema, {
    sessionTicketKeysType: mayResume ? undefined : { case: "disableStatelessSessionResumption", value: true },
    disableStatefulSessionResumption: !mayResume,
    requireClientCertificate: clientValidation?.required,
    commonTlsContext: {
      alpnProtocols,
      tlsParams: {
        ...ALGORITHMS,
        tlsMinimumProtocolVersion: parameters && VERSIONS[parameters.minVersion],
        tlsMaximumProtocolVersion: parameters && VERSIONS[parameters.maxVersion],
        cipherSuites: parameters && [...parameters.ciphers],
      },
      tlsCertificateSdsSecretConfigs: bySni ? [] : certificates.map(({ name }) => ({ name, sdsConfig: FROM_ADS })),
      customTlsCertificateSelector: bySni ? SELECTOR_BY_SNI : undefined,
      validationContextType:
        clientValidation &&
        validationContext(clientValidation.bundle, {
          trustChainVerification: clientValidation.required
            ? Verification.VERIFY_TRUST_CHAIN
            : Verification.ACCEPT_UNTRUSTED,
        }),
    },
  });
}

/** Returns the transport socket with which a cluster speaks TLS to a backend. With no `bundle`, it takes any certificate. */
export function upstreamTls(
  { serverName, bundle, names = [], clientCertificate }: Partial<BackendTls>,
  alpnProtocols: string[],
): Init<typeof TransportSocketSchema> {
  return extension(NAME, UpstreamTlsContextSchema, {
    sni: serverName,
    commonTlsContext: {
      alpnProtocols,
      // As a client, Envoy stops at TLS 1.2 unless told otherwise.
      tlsParams: { ...ALGORITHMS, tlsMaximumProtocolVersion: Version.TLSv1_3 },
      tlsCertificateSdsSecretConfigs: clientCertificate ? [{ name: clientCertificate, sdsConfig: FROM_ADS }] : [],
      validationContextType:
        bundle &&
        validationContext(bundle, {
          matchTypedSubjectAltNames: names.map(({ type, value }) => ({
            sanType: type === "uri" ? SanType.URI : SanType.DNS,
            matcher: { matchPattern: { case: "exact", value } },
          })),
        }),
    },
  });
}

/** Joins the CAs of a bundle, which come by SDS, with the `checks` that are particular to one listener or cluster. */
function validationContext(
  { name }: TrustBundle,
  checks: Init<typeof CertificateValidationContextSchema>,
): Init<typeof CommonTlsContextSchema>["validationContextType"] {
  return {
    case: "combinedValidationContext",
    value: {
      defaultValidationContext: checks,
      validationContextSdsSecretConfig: { name: trustBundleSecretName(name), sdsConfig: FROM_ADS },
    },
  };
}

/** Returns a bundle's name in SDS. The prefix keeps it apart from key pairs, whose names are Secrets' keys and have no colon. */
export function trustBundleSecretName(name: string): string {
  return `ca:${name}`;
}
