// Reads the flags that name a Valkey or Redis server for the counts of shared rate limits.
import { existsSync, readFileSync } from "node:fs";
import { isIP } from "node:net";
import { join } from "node:path";
import type { RedisOptions } from "iovalkey";

export interface StoreOptions {
  /** The server's URL. Without one, the counts are in memory. */
  readonly limitStore?: string;
  /** A folder with any of the files `username`, `password`, `ca.crt`, `tls.crt` and `tls.key`, as a mounted Secret has. */
  readonly limitStoreSecret?: string;
}

const DEFAULT_PORT = 6379;

/** The message does not quote the URL, which may hold a password. */
const BAD_URL =
  "--limit-store must be a URL such as valkey://HOST:6379/0. Its scheme is valkey or redis, or for TLS valkeys or rediss.";

/** Returns how to connect. It throws if the flags cannot be used. */
export function connectionOptions({ limitStore = "", limitStoreSecret: folder }: StoreOptions): RedisOptions {
  const url = URL.canParse(limitStore) ? new URL(limitStore) : undefined;
  const isValid = url?.hostname && /^(valkey|redis)s?:$/.test(url.protocol) && /^(\/\d*)?$/.test(url.pathname);
  if (!url || !isValid || url.search) throw new Error(BAD_URL);
  if (folder && !existsSync(folder)) throw new Error(`--limit-store-secret names ${folder}, which does not exist.`);

  const read = (name: string): string | undefined =>
    folder && existsSync(join(folder, name))
      ? readFileSync(join(folder, name), "utf8").replace(/\r?\n$/, "")
      : undefined;
  const host = url.hostname.replace(/^\[(.*)\]$/, "$1");
  const certificates = { ca: read("ca.crt"), cert: read("tls.crt"), key: read("tls.key") };
  const hasTls = url.protocol === "valkeys:" || url.protocol === "rediss:";
  if (!hasTls && (certificates.ca || certificates.cert))
    throw new Error(
      "--limit-store-secret has certificates, but --limit-store has no TLS. Use valkeys:// or rediss://.",
    );
  return {
    host,
    // By default the client looks up only IPv4 addresses.
    family: 0,
    port: Number(url.port || DEFAULT_PORT),
    db: Number(url.pathname.slice(1)),
    username: read("username") ?? decodeURIComponent(url.username),
    password: read("password") ?? decodeURIComponent(url.password),
    tls: hasTls ? { ...certificates, servername: isIP(host) ? undefined : host } : undefined,
  };
}
