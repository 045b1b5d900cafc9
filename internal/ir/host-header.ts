/**
 * A Host header that every backend reads as the proxy does: a name or an address, and perhaps a port. Anything else,
 * such as `user@shop.test` or `shop%2Etest`, could be routed as one host and served as another.
 */
export const VALID_HOST = String.raw`(?:[\w-]+(?:\.[\w-]+)*\.?|\[[0-9A-Fa-f:.]+\])?(?::[0-9]*)?`;

/** `shop.test.` is the same host as `shop.test`, in a Host header and in SNI. */
export function withFinalDot(hostname: string): string[] {
  return hostname === "*" ? [hostname] : [hostname, `${hostname}.`];
}
