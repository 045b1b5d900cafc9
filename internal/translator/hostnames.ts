/** Stands for a hostname that was left out, which matches every host. */
export const ANY_HOST = "*";

/** The hostnames that match all that this one does, most specific first: `a.b.c`, `*.b.c`, `*.c`, `*`. */
export function covering(hostname: string): string[] {
  const all = [hostname];
  for (let dot = hostname.indexOf("."); dot >= 0; dot = hostname.indexOf(".", dot + 1))
    all.push(ANY_HOST + hostname.slice(dot));
  all.push(ANY_HOST);
  return isWildcard(hostname) ? all.slice(1) : all;
}

export function isWildcard(hostname: string): boolean {
  return hostname.startsWith(ANY_HOST);
}

function covers(wide: string, narrow: string): boolean {
  return wide === narrow || (wide.startsWith(ANY_HOST) && narrow.endsWith(wide.slice(1)));
}

/** The hostname that matches just the hosts that both do, if there are any. */
export function intersect(a: string, b: string): string | undefined {
  if (covers(a, b)) return b;
  return covers(b, a) ? a : undefined;
}
