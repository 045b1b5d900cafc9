import { SecretSchema } from "../../../api/envoy/envoy/extensions/transport_sockets/tls/v3/secret_pb.ts";
import type { Certificate, TrustBundle } from "../../ir/gateway.ts";
import { encode } from "./common.ts";

export function encodeSecret({ name, chain, privateKey }: Certificate): Uint8Array {
  return encode(SecretSchema, {
    name,
    type: {
      case: "tlsCertificate",
      value: {
        certificateChain: { specifier: { case: "inlineString", value: chain } },
        privateKey: { specifier: { case: "inlineString", value: privateKey } },
      },
    },
  });
}

export function encodeBundle({ name, pem }: TrustBundle): Uint8Array {
  const trustedCa = { specifier: { case: "inlineString", value: pem } } as const;
  return encode(SecretSchema, { name, type: { case: "validationContext", value: { trustedCa } } });
}
