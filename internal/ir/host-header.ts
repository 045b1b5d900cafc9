// Which Host headers a proxy accepts, and which spellings name the same host.
// The encoder and `postern explain` share these.
/**
 * A pattern for a Host that every backend reads as the proxy does: a name or an address, and perhaps a port. Anything
 * else, such as `user@shop.test` or `shop%2Etest`, could be routed as one host and served as another.
 */
export const VALID_HOST = String.raw`(?:[\w-]+(?:\.[\w-]+)*\.?|\[[0-9A-Fa-f:.]+\])?(?::[0-9]*)?`;

/** Returns both spellings of a hostname: `shop.test.` is the same host as `shop.test`, in a Host header and in SNI. */
export function withFinalDot(hostname: string): string[] {
  return hostname === "*" ? [hostname] : [hostname, `${hostname}.`];
}
