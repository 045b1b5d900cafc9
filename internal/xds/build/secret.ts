import { SecretSchema } from "../../../api/envoy/envoy/extensions/transport_sockets/tls/v3/secret_pb.ts";
import type { Certificate, TrustBundle } from "../../ir/gateway.ts";
import { encode, inline } from "./common.ts";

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

export function encodeBundle({ name, pems }: TrustBundle): Uint8Array {
  return encode(SecretSchema, {
    name,
    type: { case: "validationContext", value: { trustedCa: inline(pems.join("")) } },
  });
}

export function encodeGenericSecret({ name, value }: { readonly name: string; readonly value: string }): Uint8Array {
  return encode(SecretSchema, { name, type: { case: "genericSecret", value: { secret: inline(value) } } });
}
