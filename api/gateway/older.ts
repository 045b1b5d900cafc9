// What older releases of the Gateway API's experimental CRDs have, and today's lack. A cluster may still run them.
import type { BackendTLSPolicySpec, BackendTLSPolicyValidation, GatewayBackend } from "./types.ts";

/** In v1.2 and v1.3. It became `spec.tls.backend`. */
export interface OlderGatewaySpec {
  readonly backendTLS?: GatewayBackend;
}

/** In v1.1 to v1.3. It became the Gateway's `spec.tls.frontend`. */
export interface OlderListenerTLS {
  readonly frontendValidation?: object;
}

/** The version v1alpha2, in v1.0. */
export interface OlderBackendTLSPolicySpec {
  readonly targetRef: BackendTLSPolicySpec["targetRefs"][number] & { readonly namespace?: string };
  readonly tls: {
    readonly hostname: string;
    readonly caCertRefs?: BackendTLSPolicyValidation["caCertificateRefs"];
    readonly wellKnownCACerts?: string;
  };
}
