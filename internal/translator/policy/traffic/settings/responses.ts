// Translates the TrafficPolicy settings that change responses in more ways than a list of headers can: `hsts`, `cors`
// and `responseRewrites`. http.ts has their definitions.
import { pickBy } from "es-toolkit";
import type { CorsHeaders, Replacement, ResponseRewrites } from "../../../../ir/responses.ts";
import { invalid, Problem } from "../../../../object/problem.ts";
import { parseTemplate } from "../../../values/template.ts";
import type { SettingContext, Spec } from "../references.ts";

const YEAR_SECONDS = 31_536_000;

/** Returns the value of Strict-Transport-Security, or false if the policy turns an inherited one off. */
export function translateHsts(spec: Spec<"hsts">): string | false {
  const { enabled = true, maxAgeSeconds = YEAR_SECONDS, includeSubDomains, preload } = spec;
  const parts = [`max-age=${maxAgeSeconds}`, includeSubDomains && "includeSubDomains", preload && "preload"];
  return enabled && parts.filter(Boolean).join("; ");
}

/** Matches an origin, whose host may begin with a wildcard label. */
export const ORIGIN = /^(null|[a-z][a-z0-9+.-]*:\/\/(\*\.)?[a-z0-9._-]+(:\d+)?)$/i;

export function translateCorsHeaders(spec: Spec<"cors">, { field }: SettingContext): CorsHeaders | Problem {
  const { allowOrigins, allowMethods, allowHeaders, exposeHeaders, allowCredentials, maxAgeSeconds } = spec;
  const allowsAll = allowOrigins.join() === "*";
  const malformed = allowsAll ? undefined : allowOrigins.find((origin) => !ORIGIN.test(origin));
  if (malformed)
    return invalid(
      field.child("allowOrigins"),
      `has ${malformed}. Give origins such as https://*.example.com, or only *.`,
    );
  const headers = {
    "access-control-allow-methods": allowMethods,
    "access-control-allow-headers": allowHeaders,
    "access-control-expose-headers": exposeHeaders,
    "access-control-allow-credentials": allowCredentials ? "true" : undefined,
    "access-control-max-age": maxAgeSeconds?.toString(),
  };
  return {
    origins: allowOrigins.map((origin) => origin.toLowerCase()),
    headers: pickBy(headers, (value) => value !== undefined),
  };
}

export function translateResponseRewrites(
  spec: Spec<"responseRewrites">,
  { field }: SettingContext,
): ResponseRewrites | Problem {
  const rewrites: Record<keyof ResponseRewrites, Replacement[]> = { location: [], cookieDomain: [], cookiePath: [] };
  for (const name of ["location", "cookieDomain", "cookiePath"] as const) {
    for (const [index, { from, to: text }] of (spec[name] ?? []).entries()) {
      const to = parseTemplate(text, field.child(name, index, "to"), "script");
      if (to instanceof Problem) return to;
      rewrites[name].push({ from, to });
    }
  }
  return rewrites;
}
