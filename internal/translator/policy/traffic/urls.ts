// Checks the URLs that a TrafficPolicy names, such as an issuer's endpoints, and makes the backend through which a
// proxy reaches a URL's host.
import { isIP } from "node:net";
import { type Backend, type DnsTarget, refusesLocal, withoutDots } from "../../../ir/backend.ts";
import type { Field } from "../../../object/field.ts";
import { invalid, Problem } from "../../../object/problem.ts";
import { type NamespacedName, refTo } from "../../../object/ref.ts";
import { SYSTEM_ROOTS } from "../../tls/validation.ts";

/** Parses a URL, and accepts it only if a proxy can request it or send a browser to it. */
export function parseUrl(text: string, field: Field): URL | Problem {
  if (URL.canParse(text)) {
    const url = new URL(text);
    const isHttp = url.protocol === "http:" || url.protocol === "https:";
    if (isHttp && url.port !== "0" && !url.username && !url.password && !url.hash) return url;
  }
  return invalid(field, "is not an http or https URL, or has a user or a fragment. Correct it.");
}

/** Returns the host and the port that a URL leads to. */
export function hostOf(url: URL): { hostname: string; port: number } {
  // A URL has an IPv6 address in brackets.
  const hostname = url.hostname.replace(/^\[|\]$/g, "");
  return { hostname, port: Number(url.port || (url.protocol === "https:" ? 443 : 80)) };
}

/**
 * Returns the URL that a proxy requests for an issuer's keys. Where it has to check the backend's addresses, it finds
 * the server by the URL (xds/encode/checked-dns.ts), so the URL must name the backend and no other host.
 */
export function keysUrl(url: URL, { target, tls }: Backend, field: Field): string | Problem {
  if (!refusesLocal(target)) return url.href;
  const text = `${tls ? "https" : "http"}://${target.hostname}:${target.port}${url.pathname}${url.search}`;
  // In a URL, a name that ends in a number is an IPv4 address, or is invalid.
  const keepsHost = URL.canParse(text) && new URL(text).hostname === target.hostname.toLowerCase();
  return keepsHost
    ? text
    : invalid(field, `leads to ${target.hostname}, which cannot be a URL's host. Use a DNS name.`);
}

/**
 * Returns a backend, for this policy alone, that resolves the URL's host by DNS. With https,
 * it trusts the system's CAs.
 */
export function backendForUrl(
  url: URL,
  field: Field,
  policy: NamespacedName,
  checks: Pick<DnsTarget, "refusesLocal">,
): Backend | Problem {
  const { hostname, port } = hostOf(url);
  const isHttps = url.protocol === "https:";
  // The certificate is checked for a DNS name, so an IP address works only without TLS.
  const isUsable = isIP(hostname) ? !isHttps : /^[\w.-]{1,253}$/.test(hostname);
  if (!isUsable)
    return new Problem(
      field,
      "UnsupportedValue",
      `${field} has a host that cannot be reached or verified. Use a DNS name.`,
    );
  const suffix = checks.refusesLocal ? ":checked" : "";
  return {
    name: withoutDots(`issuer:${policy.namespace}:${policy.name}:${url.protocol}${hostname}:${port}${suffix}`),
    protocol: "http1",
    target: { type: "dns", ref: refTo("TrafficPolicy", policy), hostname, port, ...checks },
    tls: isHttps
      ? { serverName: hostname, bundle: SYSTEM_ROOTS, names: [{ type: "dns", value: hostname }] }
      : undefined,
  };
}
