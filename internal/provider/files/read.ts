// Reads one manifest file, or standard input, as text with plain line feeds. A file that is too large, cannot be opened
// or is not Unicode gives a message in place of its text.
import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { getSystemErrorMap } from "node:util";

export const MAX_FILE_BYTES = 8 * 1024 * 1024;

/** The name that standard input goes by in reports. */
export const STDIN = "<stdin>";

interface Unreadable {
  /** Why the file cannot be used. It is printed after the file's name. */
  readonly error: string;
  /** The ASCII in a file of another encoding, which is enough to tell what it is about. */
  readonly ascii?: string;
}

/** What reading a file gave. */
export type Content = { readonly text: string } | Unreadable;

/** Returns the message for a failed system call, in the system's own words. */
export function cannotRead(error: unknown): string {
  const { errno = 0, message } = error as NodeJS.ErrnoException;
  return `cannot be read: ${getSystemErrorMap().get(errno)?.[1] ?? message}`;
}

/**
 * Converts UTF-16 with a byte order mark to UTF-8, and leaves any other bytes as they are. PowerShell's `>` writes
 * that, and kubectl reads it.
 */
function fromUtf16(bytes: Buffer): Buffer {
  const mark = bytes.toString("hex", 0, 2);
  if ((mark !== "fffe" && mark !== "feff") || bytes.length % 2 !== 0) return bytes;
  const text = (mark === "fffe" ? bytes : Buffer.from(bytes).swap16()).toString("utf16le");
  // A lone surrogate means that the bytes were not UTF-16 after all.
  return /\p{Cs}/u.test(text) ? bytes : Buffer.from(text);
}

/** Reads a file, and returns its text or why it cannot be used. Never rejects. `path` may be `STDIN`. */
export async function readContent(path: string): Promise<Content> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of (path === STDIN ? process.stdin : createReadStream(path)) as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > MAX_FILE_BYTES) return { error: "is larger than 8 MiB; split it into several files" };
      chunks.push(chunk);
    }
  } catch (error) {
    return { error: cannotRead(error) };
  }
  const bytes = fromUtf16(Buffer.concat(chunks));
  if (!isUtf8(bytes) || bytes.includes(0)) {
    const ascii = bytes.toString("latin1").replace(/[^\s -~]/g, "");
    return { error: "is not UTF-8 text; save it with the UTF-8 encoding", ascii };
  }
  // Files that were joined keep their byte order marks, each at the start of a line.
  return {
    text: bytes
      .toString()
      .replace(/\r\n?/g, "\n")
      .replace(/(^|\n)\uFEFF/g, "$1"),
  };
}
