// Writes protobuf's binary form from parts that are encoded already. Protobuf messages merge when their bytes are
// concatenated, so a large message, such as a route configuration, can be put together from cached parts, and only the
// part that changed is encoded again. The protobuf library can encode only whole messages.
import type { DescField } from "@bufbuild/protobuf";

/** A part of a message: encoded bytes, text (written as UTF-8), a number (written as a varint), or a field that holds parts. */
export type Part = Uint8Array | string | number | Embedded;

/** A length-delimited field. Its `length` is that of its parts, in bytes. */
interface Embedded {
  readonly tag: number;
  readonly length: number;
  readonly parts: readonly Part[];
}

/** A field's tag is its number, followed by three bits for one of these wire types. */
const VARINT = 0;
const LENGTH_DELIMITED = 2;

/** Returns `parts` as the value of a field that is a message, a string or bytes. Nothing is copied until `concat`. */
export function embed({ number }: DescField, parts: readonly Part[]): Part {
  return { tag: (number << 3) | LENGTH_DELIMITED, length: lengthOf(parts), parts };
}

/** Returns the tag and the value of a field that is an unsigned integer of up to 32 bits. */
export function integer({ number }: DescField, value: number): Part[] {
  return [(number << 3) | VARINT, value];
}

/** Writes `parts` into one new buffer. */
export function concat(parts: readonly Part[]): Buffer {
  // Not from Node's pool of small buffers, since one that is kept would keep the whole pool alive.
  const bytes = Buffer.allocUnsafeSlow(lengthOf(parts));
  let offset = 0;
  function write(part: Part): void {
    if (typeof part === "number") {
      // A varint has seven bits in each byte, the lowest first. The top bit is set in every byte but the last.
      for (; part > 127; part >>>= 7) bytes[offset++] = part | 128;
      bytes[offset++] = part;
    } else if (typeof part === "string") {
      offset += bytes.write(part, offset);
    } else if ("tag" in part) {
      write(part.tag);
      write(part.length);
      part.parts.forEach(write);
    } else {
      bytes.set(part, offset);
      offset += part.length;
    }
  }
  parts.forEach(write);
  return bytes;
}

function lengthOf(parts: readonly Part[]): number {
  return parts.reduce<number>((sum, part) => sum + sizeOf(part), 0);
}

function sizeOf(part: Part): number {
  if (typeof part === "number") {
    const significantBits = 32 - Math.clz32(part | 1);
    return Math.ceil(significantBits / 7);
  }
  if (typeof part === "string") return Buffer.byteLength(part);
  return "tag" in part ? sizeOf(part.tag) + sizeOf(part.length) + part.length : part.length;
}
