// Node reads certificates with OpenSSL, which forgives encodings that Envoy's BoringSSL rejects. These are the differences.
import { isUtf8 } from "node:buffer";

const BIT_STRING = 0x03;
const UTF8_STRING = 0x0c;
const UTC_TIME = 0x17;
const GENERALIZED_TIME = 0x18;
const BMP_STRING = 0x1e;
const SEQUENCE = 0x30;
const SET = 0x31;
const CONSTRUCTED = 0x20;
const APPLICATION = 0x40;
const CONTEXT = 0x80;
const VERSION = 0xa0;
/** The other universal types that certificates have: BOOLEAN, INTEGER, OCTET STRING, NULL, OID, ENUMERATED and plain strings. */
const PLAIN_TAGS = [0x01, 0x02, 0x04, 0x05, 0x06, 0x0a, 0x12, 0x13, 0x14, 0x15, 0x16, 0x19, 0x1a, 0x1b];
/** The last field of a certificate's signed part that each version has: the key, a unique ID, and the extensions. */
const LAST_TAGS = [[SEQUENCE], [SEQUENCE, 0x81, 0x82], [SEQUENCE, 0x81, 0x82, 0xa3]];

const NO_CHARACTER = /[\p{Noncharacter_Code_Point}\p{Surrogate}]/u;

interface Element {
  readonly tag: number;
  readonly content: Buffer;
}

/** Undefined unless each length is definite, and in its shortest form. */
function split(bytes: Buffer): Element[] | undefined {
  const elements: Element[] = [];
  for (let at = 0; at < bytes.length;) {
    const [tag = 0, first = 0x80] = bytes.subarray(at, at + 2);
    const size = first < 0x80 ? 0 : first - 0x80;
    const start = at + 2 + size;
    if (first === 0x80 || size > 3 || start > bytes.length) return undefined;
    const length = size === 0 ? first : bytes.readUIntBE(at + 2, size);
    at = start + length;
    if (at > bytes.length || (size > 0 && length < Math.max(0x80, 256 ** (size - 1)))) return undefined;
    elements.push({ tag, content: bytes.subarray(start, at) });
  }
  return elements;
}

function isTime(text: string): boolean {
  const iso = text.replace(/^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)Z$/, "$1-$2-$3T$4:$5:$6.000Z");
  return iso !== text && new Date(iso).toJSON() === iso;
}

function isSound({ tag, content }: Element, depth: number): boolean {
  if (tag & CONSTRUCTED) return (tag === SEQUENCE || tag === SET || tag >= CONTEXT) && isDer(content, depth + 1);
  switch (tag) {
    case BIT_STRING: {
      const unused = content[0] ?? 8;
      return unused < 8 && (content.at(-1) ?? 0) % 2 ** unused === 0;
    }
    case UTC_TIME:
      return isTime(`20${content.toString("latin1")}`);
    case GENERALIZED_TIME:
      return isTime(content.toString("latin1"));
    case UTF8_STRING:
      return isUtf8(content) && !NO_CHARACTER.test(content.toString());
    case BMP_STRING:
      return content.length % 2 === 0 && !NO_CHARACTER.test(Buffer.from(content).swap16().toString("utf16le"));
    default:
      return tag >= APPLICATION || PLAIN_TAGS.includes(tag);
  }
}

export function isDer(bytes: Buffer, depth = 0): boolean {
  return depth < 20 && (split(bytes)?.every((element) => isSound(element, depth)) ?? false);
}

function inFirst(elements: readonly Element[] = []): Element[] {
  return (elements[0] && split(elements[0].content)) ?? [];
}

/** Whether it holds the key in these very bytes. The key is the fifth sequence of its signed part. */
export function hasKey(certificate: Buffer, spki: Buffer): boolean {
  const held = inFirst(inFirst(split(certificate))).filter(({ tag }) => tag === SEQUENCE)[4];
  return !!held && !!split(spki)?.[0]?.content.equals(held.content);
}

export function isWellFormed(certificate: Buffer): boolean {
  const signed = inFirst(inFirst(split(certificate)));
  const version = signed[0]?.tag === VERSION ? inFirst(signed)[0]?.content.toString("hex") : "00";
  const lastTags = LAST_TAGS[["00", "01", "02"].indexOf(version ?? "")];
  return !!lastTags?.includes(signed.at(-1)?.tag ?? 0) && isDer(certificate);
}
