// Checks that a certificate's DER encoding is one that Envoy accepts. Node reads certificates with OpenSSL, which forgives
// encodings that Envoy's BoringSSL rejects. certificates.ts calls this on what OpenSSL has already read, to find those.
//
// It walks the bytes itself because a library's parser forgives the same things. asn1js reports no error for an indefinite
// or padded length, a constructed string, nonzero padding in a BIT STRING, an impossible date or invalid Unicode, so each rule
// here would still be needed. Its parsing alone also takes over ten times as long as this whole check.
import { isUtf8 } from "node:buffer";

// The tags of ASN.1's universal types.
const BIT_STRING = 0x03;
const UTF8_STRING = 0x0c;
const UTC_TIME = 0x17;
const GENERALIZED_TIME = 0x18;
const BMP_STRING = 0x1e;
const SEQUENCE = 0x30;
const SET = 0x31;
/** The other universal types that certificates have: BOOLEAN, INTEGER, OCTET STRING, NULL, OID, ENUMERATED and plain strings. */
const UNCHECKED_TAGS = [0x01, 0x02, 0x04, 0x05, 0x06, 0x0a, 0x12, 0x13, 0x14, 0x15, 0x16, 0x19, 0x1a, 0x1b];

// The bit of a tag that marks an element made of others, and the first tags of two classes that are not universal.
const CONSTRUCTED = 0x20;
const APPLICATION_CLASS = 0x40;
const CONTEXT_CLASS = 0x80;

// The tags of the optional fields of a TBSCertificate, the signed part of a certificate.
const VERSION = 0xa0;
const ISSUER_UNIQUE_ID = 0x81;
const SUBJECT_UNIQUE_ID = 0x82;
const EXTENSIONS = 0xa3;

/** The fields with which a TBSCertificate may end, by its version in hex ("02" is v3). SEQUENCE is the public key. */
const LAST_TAGS_BY_VERSION: ReadonlyMap<string | undefined, readonly number[]> = new Map([
  ["00", [SEQUENCE]],
  ["01", [SEQUENCE, ISSUER_UNIQUE_ID, SUBJECT_UNIQUE_ID]],
  ["02", [SEQUENCE, ISSUER_UNIQUE_ID, SUBJECT_UNIQUE_ID, EXTENSIONS]],
]);

/**
 * A first length byte below this is the length itself. One above it gives, in its low bits, the number of bytes that
 * hold the length. Exactly 0x80 means an indefinite length, which DER forbids.
 */
const LONG_FORM = 0x80;
const MAX_LENGTH_BYTES = 3;
const MAX_DEPTH = 20;

const INVALID_CODE_POINT = /[\p{Noncharacter_Code_Point}\p{Surrogate}]/u;

/** One ASN.1 element: its tag byte, and the bytes that follow its length. */
interface Element {
  readonly tag: number;
  readonly content: Buffer;
}

/** Whether a certificate is strict DER, and has only the fields that its X.509 version allows. */
export function isStrictCertificate(certificate: Buffer): boolean {
  const fields = tbsFields(certificate);
  // The version field is left out of a v1 certificate.
  const version = fields[0]?.tag === VERSION ? childrenOfFirst(fields)[0]?.content.toString("hex") : "00";
  const lastTag = fields.at(-1)?.tag ?? 0;
  const fitsVersion = LAST_TAGS_BY_VERSION.get(version)?.includes(lastTag) ?? false;
  return fitsVersion && isStrictDer(certificate);
}

/** Whether a certificate encodes its public key in the same bytes as `spki`, a SubjectPublicKeyInfo. */
export function hasExactPublicKey(certificate: Buffer, spki: Buffer): boolean {
  // The sequences of a TBSCertificate are the signature algorithm, the issuer, the validity, the subject and the key.
  const publicKey = tbsFields(certificate).filter(({ tag }) => tag === SEQUENCE)[4];
  if (!publicKey) return false;
  const expected = readElements(spki)?.[0];
  return expected?.content.equals(publicKey.content) ?? false;
}

/** Lists a certificate's extensions, each with its OID in hex and the DER of its value. */
export function extensionsOf(certificate: Buffer): { oid: string; value: Buffer }[] {
  const wrapped = childrenOfFirst(tbsFields(certificate).filter(({ tag }) => tag === EXTENSIONS));
  return childrenOfFirst(wrapped).map((extension) => {
    // A flag for "critical" may stand between the two.
    const fields = childrenOfFirst([extension]);
    return { oid: fields[0]?.content.toString("hex") ?? "", value: fields.at(-1)?.content ?? Buffer.alloc(0) };
  });
}

/** Returns the bytes that hold the bits of a BIT STRING, or undefined if the DER is not one such element. */
export function bitsOf(der: Buffer): Buffer | undefined {
  const [element, ...others] = readElements(der) ?? [];
  const isBitString = element?.tag === BIT_STRING && others.length === 0 && isStrictElement(element, 0);
  return isBitString ? element.content.subarray(1) : undefined;
}

/** Whether the bytes are a series of elements that BoringSSL accepts, down to the innermost. */
export function isStrictDer(bytes: Buffer, depth = 0): boolean {
  if (depth >= MAX_DEPTH) return false;
  return readElements(bytes)?.every((element) => isStrictElement(element, depth)) ?? false;
}

function isStrictElement({ tag, content }: Element, depth: number): boolean {
  if (tag & CONSTRUCTED) {
    const mayBeConstructed = tag === SEQUENCE || tag === SET || tag >= CONTEXT_CLASS;
    return mayBeConstructed && isStrictDer(content, depth + 1);
  }
  switch (tag) {
    case BIT_STRING: {
      // The first byte says how many bits of the last are padding. Those must be zero.
      const paddingBits = content[0] ?? 8;
      return paddingBits < 8 && (content.at(-1) ?? 0) % 2 ** paddingBits === 0;
    }
    case UTC_TIME:
      // Its year has two digits.
      return isRealTime(`20${content.toString("latin1")}`);
    case GENERALIZED_TIME:
      return isRealTime(content.toString("latin1"));
    case UTF8_STRING:
      return isUtf8(content) && !INVALID_CODE_POINT.test(content.toString());
    case BMP_STRING:
      // It is big-endian UTF-16, and Node decodes only little-endian.
      return content.length % 2 === 0 && !INVALID_CODE_POINT.test(Buffer.from(content).swap16().toString("utf16le"));
    default:
      return tag >= APPLICATION_CLASS || UNCHECKED_TAGS.includes(tag);
  }
}

/** Whether the text has the form YYYYMMDDhhmmssZ, and is a time that exists. */
function isRealTime(text: string): boolean {
  const iso = text.replace(/^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)Z$/, "$1-$2-$3T$4:$5:$6.000Z");
  return iso !== text && new Date(iso).toJSON() === iso;
}

/** Splits bytes into their top-level elements. It gives undefined unless each length is definite and in its shortest form. */
function readElements(bytes: Buffer): Element[] | undefined {
  const elements: Element[] = [];
  let offset = 0;
  while (offset < bytes.length) {
    const tag = bytes[offset] as number;
    const firstLengthByte = bytes[offset + 1];
    if (firstLengthByte === undefined || firstLengthByte === LONG_FORM) return undefined;

    const lengthBytes = firstLengthByte < LONG_FORM ? 0 : firstLengthByte - LONG_FORM;
    const start = offset + 2 + lengthBytes;
    if (lengthBytes > MAX_LENGTH_BYTES || start > bytes.length) return undefined;
    const length = lengthBytes === 0 ? firstLengthByte : bytes.readUIntBE(offset + 2, lengthBytes);
    const couldBeShorter = lengthBytes > 0 && length < Math.max(LONG_FORM, 256 ** (lengthBytes - 1));
    const end = start + length;
    if (couldBeShorter || end > bytes.length) return undefined;

    elements.push({ tag, content: bytes.subarray(start, end) });
    offset = end;
  }
  return elements;
}

/** Gives the fields of a certificate's TBSCertificate, or none if they cannot be read. */
function tbsFields(certificate: Buffer): Element[] {
  const certificateFields = childrenOfFirst(readElements(certificate));
  return childrenOfFirst(certificateFields);
}

/** Returns the elements inside the first of `elements`, or none if they cannot be read. */
function childrenOfFirst(elements: readonly Element[] = []): Element[] {
  return (elements[0] && readElements(elements[0].content)) ?? [];
}
