import type { HttpMatch, ValueMatch } from "./http.ts";

/** The headers that a preflight has too. Of any other it has only the name. */
const IN_PREFLIGHT = /^(host|origin|referer|user-agent|x-forwarded-.*)$/;

/** All that a match asks of a request's headers, with the method as `:method`. */
export function headerConditions(match: HttpMatch): readonly ValueMatch[] {
  return match.also ? [...asWritten(match), ...match.also] : asWritten(match);
}

function asWritten({ method, headers = [], preflight }: HttpMatch): readonly ValueMatch[] {
  if (!preflight) return method ? [{ name: ":method", type: "exact", value: method }, ...headers] : headers;
  const listed = ({ name }: ValueMatch): ValueMatch => ({
    name: "access-control-request-headers",
    type: "regex",
    value: String.raw`(?i)(.*,)?\s*\Q${name}\E\s*(,.*)?`,
  });
  return [
    { name: ":method", type: "exact", value: "OPTIONS" },
    { name: "origin", type: "regex", value: ".+" },
    { name: "access-control-request-method", type: "regex", value: method ?? ".+" },
    ...headers.map((each) => (IN_PREFLIGHT.test(each.name) ? each : listed(each))),
  ];
}
