// A worker thread of the policy service. It compares passwords with their hashes, which is slow by design.
import { createHash, timingSafeEqual } from "node:crypto";
import { parentPort } from "node:worker_threads";
import apacheMd5 from "apache-md5";
import desCrypt from "unix-crypt-td-js";
import { compareSync } from "bcryptjs";
import { verify as verifyShaCrypt } from "unixcrypt";
import type { HashKind } from "../ir/policy-service.ts";

/** One comparison. The thread answers it with a boolean. */
export interface Comparison {
  readonly kind: HashKind;
  readonly hash: string;
  readonly password: Uint8Array;
}

/** The library's types describe an ES module, but it is CommonJS. */
const md5Crypt = apacheMd5 as unknown as (password: string, salt: string) => string;

const SHA1_BYTES = 20;

function areEqual(a: Uint8Array | string, b: Uint8Array | string): boolean {
  const [first, second] = [Buffer.from(a), Buffer.from(b)];
  return first.length === second.length && timingSafeEqual(first, second);
}

/** What follows the digest, if anything, is the salt. */
function matchesSha1(password: Buffer, hash: string): boolean {
  const bytes = Buffer.from(hash.slice(hash.indexOf("}") + 1), "base64");
  const digest = createHash("sha1").update(password).update(bytes.subarray(SHA1_BYTES)).digest();
  return areEqual(digest, bytes.subarray(0, SHA1_BYTES));
}

/** apache-md5 takes each character for one byte, and the last two libraries encode their text as UTF-8. */
const MATCHERS: Record<HashKind, (password: Buffer, hash: string) => boolean> = {
  sha1: matchesSha1,
  saltedSha1: matchesSha1,
  md5: (password, hash) => areEqual(md5Crypt(password.toString("latin1"), hash), hash),
  desCrypt: (password, hash) => areEqual(desCrypt([...password], hash.slice(0, 2)), hash),
  bcrypt: (password, hash) => compareSync(password.toString(), hash),
  shaCrypt: (password, hash) => verifyShaCrypt(password.toString(), hash),
};

function matches({ kind, hash, password }: Comparison): boolean {
  try {
    return MATCHERS[kind](Buffer.from(password), hash);
  } catch {
    // The library found the hash malformed, so no password matches it.
    return false;
  }
}

parentPort?.on("message", (comparison: Comparison) => parentPort?.postMessage(matches(comparison)));
