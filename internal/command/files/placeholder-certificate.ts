// Makes the self-signed certificate of a placeholder Secret. A command may need one for each of thousands of Ingresses, and
// an X.509 library takes over 5 ms for each. So the few fields are written here as DER (RFC 5280, section 4.1).
import { generateKeyPairSync, type KeyObject, sign } from "node:crypto";

const TAGS = {
  integer: 0x02,
  bitString: 0x03,
  octetString: 0x04,
  oid: 0x06,
  utf8String: 0x0c,
  utcTime: 0x17,
  generalizedTime: 0x18,
  sequence: 0x30,
  set: 0x31,
  dnsName: 0x82,
  version: 0xa0,
  extensions: 0xa3,
};

const COMMON_NAME = element("oid", Buffer.from("550403", "hex"));
const SUBJECT_ALT_NAME = element("oid", Buffer.from("551d11", "hex"));
const ECDSA_WITH_SHA256 = element("sequence", element("oid", Buffer.from("2a8648ce3d040302", "hex")));
/** The space keeps the common name from being taken for the hostname that the certificate is for. */
const SUBJECT = element(
  "sequence",
  element("set", element("sequence", COMMON_NAME, element("utf8String", Buffer.from("stand in")))),
);

/** All the certificates share one key, which is made when the first is asked for. */
let shared: { readonly key: KeyObject; readonly pem: string; readonly publicKeyInfo: Buffer } | undefined;

/** Returns a certificate with these names and this expiry, and its private key, both as PEM. */
export function placeholderCertificate(
  names: readonly string[],
  expiresAt: number,
): { certificate: string; privateKey: string } {
  if (!shared) {
    const { privateKey: key, publicKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    const pem = key.export({ type: "pkcs8", format: "pem" }).toString();
    shared = { key, pem, publicKeyInfo: publicKey.export({ type: "spki", format: "der" }) };
  }
  const dnsNames = element("sequence", ...names.map((name) => element("dnsName", Buffer.from(name))));
  const alternativeNames = element("sequence", SUBJECT_ALT_NAME, element("octetString", dnsNames));
  const signed = element(
    "sequence",
    // Version 3 is written as 2. The serial number follows it.
    element("version", element("integer", Buffer.of(2))),
    element("integer", Buffer.of(1)),
    ECDSA_WITH_SHA256,
    SUBJECT,
    element("sequence", time(0), time(expiresAt)),
    SUBJECT,
    shared.publicKeyInfo,
    ...(names.length > 0 ? [element("extensions", element("sequence", alternativeNames))] : []),
  );
  // A bit string begins with the number of its unused bits.
  const signature = element("bitString", Buffer.of(0), sign("sha256", signed, shared.key));
  const base64 = element("sequence", signed, ECDSA_WITH_SHA256, signature).toString("base64");
  const certificate = `-----BEGIN CERTIFICATE-----\n${base64.replace(/.{1,64}/g, "$&\n")}-----END CERTIFICATE-----\n`;
  return { certificate, privateKey: shared.pem };
}

/** Returns a tag, a length and the contents. A length over 127 is preceded by the number of its bytes. */
function element(tag: keyof typeof TAGS, ...parts: readonly Buffer[]): Buffer {
  const contents = Buffer.concat(parts);
  const hex = contents.length.toString(16);
  const length = Buffer.from(hex.length % 2 === 0 ? hex : `0${hex}`, "hex");
  const header = contents.length < 0x80 ? [TAGS[tag]] : [TAGS[tag], 0x80 + length.length];
  return Buffer.concat([Buffer.from(header), length, contents]);
}

/** The years from 1950 to 2049 must be written with two digits. */
function time(ms: number): Buffer {
  const date = new Date(ms);
  const text = date.toISOString().replace(/[-:T]|\.\d+/g, "");
  const isShort = date.getUTCFullYear() >= 1950 && date.getUTCFullYear() < 2050;
  return isShort ? element("utcTime", Buffer.from(text.slice(2))) : element("generalizedTime", Buffer.from(text));
}
