// Encodes the three kinds of SDS secret: a certificate with its key, a set of trusted CAs, and a plain secret value.
// used-secrets.ts decides which of them a Gateway's proxies get.
import { SecretSchema } from "../../../api/envoy/envoy/extensions/transport_sockets/tls/v3/secret_pb.ts";
import type { Certificate } from "../../ir/gateway.ts";
import type { TrustBundle } from "../../ir/trust-bundle.ts";
import { encode, inline } from "./common.ts";

/** Encodes a certificate chain and its private key, which a listener or a cluster presents. */
export function encodeKeyPair({ name, chain, privateKey }: Certificate): Uint8Array {
  return encode(SecretSchema, {
    name,
    type: {
      case: "tlsCertificate",
      value: {
        certificateChain: inline(chain),
        privateKey: inline(privateKey),
      },
    },
  });
}

/** Encodes the CA certificates against which a client's or a backend's certificate is verified. */
export function encodeTrustBundle({ name, pems }: TrustBundle): Uint8Array {
  return encode(SecretSchema, {
    name,
    type: { case: "validationContext", value: { trustedCa: inline(pems.join("")) } },
  });
}

/** Encodes a value that a filter reads, such as the client secret of an OIDC login. */
export function encodeGenericSecret({ name, value }: { readonly name: string; readonly value: string }): Uint8Array {
  return encode(SecretSchema, { name, type: { case: "genericSecret", value: { secret: inline(value) } } });
}
