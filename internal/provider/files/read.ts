import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { getSystemErrorMap } from "node:util";

export const MAX_FILE_BYTES = 8 * 1024 * 1024;

/** The name that standard input goes by in reports. */
export const STDIN = "<stdin>";

export interface Unreadable {
  readonly trouble: string;
  /** The ASCII in a file of another encoding, which is enough to tell what it is about. */
  readonly ascii?: string;
}

export type Content = { readonly text: string } | Unreadable;

export function cannotRead(error: unknown): string {
  const { errno = 0, message } = error as NodeJS.ErrnoException;
  return `cannot be read: ${getSystemErrorMap().get(errno)?.[1] ?? message}`;
}

/** PowerShell's `>` writes UTF-16 with a byte order mark, and kubectl reads that. Any other bytes stay as they are. */
function fromUtf16(bytes: Buffer): Buffer {
  const mark = bytes.toString("hex", 0, 2);
  if ((mark !== "fffe" && mark !== "feff") || bytes.length % 2 !== 0) return bytes;
  const text = (mark === "fffe" ? bytes : Buffer.from(bytes).swap16()).toString("utf16le");
  return /\p{Cs}/u.test(text) ? bytes : Buffer.from(text);
}

export async function readContent(path: string): Promise<Content> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of (path === STDIN ? process.stdin : createReadStream(path)) as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > MAX_FILE_BYTES) return { trouble: "is larger than 8 MiB; split it into several files" };
      chunks.push(chunk);
    }
  } catch (error) {
    return { trouble: cannotRead(error) };
  }
  const bytes = fromUtf16(Buffer.concat(chunks));
  if (!isUtf8(bytes) || bytes.includes(0)) {
    const ascii = bytes.toString("latin1").replace(/[^\s -~]/g, "");
    return { trouble: "is not UTF-8 text; save it with the UTF-8 encoding", ascii };
  }
  // Files that were joined keep their byte order marks, each at the start of a line.
  return {
    text: bytes
      .toString()
      .replace(/\r\n?/g, "\n")
      .replace(/(^|\n)\uFEFF/g, "$1"),
  };
}
