// Compares the hostnames of listeners and routes. A hostname is exact (`a.example.com`), a wildcard (`*.example.com`),
// or left out. One hostname "covers" another if it matches every host that the other does: the first is then "wider",
// and the second "narrower".

/** Stands for a hostname that was left out, which matches every host. */
export const ANY_HOST = "*";

/**
 * Returns every hostname that covers this one, narrowest first and starting with itself: `a.b.c`, `*.b.c`, `*.c`, `*`.
 */
export function coveringHostnames(hostname: string): string[] {
  const hostnames = [hostname];
  for (let dot = hostname.indexOf("."); dot >= 0; dot = hostname.indexOf(".", dot + 1))
    hostnames.push(ANY_HOST + hostname.slice(dot));
  hostnames.push(ANY_HOST);
  // A wildcard is in the list twice by now.
  return isWildcard(hostname) ? hostnames.slice(1) : hostnames;
}

/** Whether a hostname matches more than one host. `ANY_HOST` does. */
export function isWildcard(hostname: string): boolean {
  return hostname.startsWith(ANY_HOST);
}

function covers(wide: string, narrow: string): boolean {
  return wide === narrow || (wide.startsWith(ANY_HOST) && narrow.endsWith(wide.slice(1)));
}

/**
 * Returns the narrower of two hostnames, which matches just the hosts that both do, or undefined if they share none.
 */
export function intersect(a: string, b: string): string | undefined {
  if (covers(a, b)) return b;
  return covers(b, a) ? a : undefined;
}

/** Whether a certificate with these names is valid for a hostname. Its wildcards stand for one label. */
export function isCertifiedFor(names: readonly string[], hostname: string): boolean {
  return names.includes(hostname) || names.includes(hostname.replace(/^[^.]+/, ANY_HOST));
}
