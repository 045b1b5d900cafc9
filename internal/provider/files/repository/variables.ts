// Replaces Flux's `${NAME}` in a text, and the `<path:...>` of Argo CD's secret plugins. A variable with no known value
// gets a stand-in that is made from its name, so `app.${DOMAIN}` still falls under `*.${DOMAIN}`.

export type Variables = Readonly<Record<string, string>>;

export interface Substituted {
  readonly text: string;
  /** The names of the variables whose values are not known. */
  readonly unknown: readonly string[];
}

/** Matches a variable with whatever follows its name, which may have one more variable in it, or a plugin's reference. */
const REFERENCE = /(\$?)\$\{([A-Za-z_]\w*)((?:[^{}]|\{[^{}]*\})*)\}|<(?:path|secret):([^<>]+)>/g;

/** Matches what follows the name in `${NAME:=default}` and `${NAME:-default}`, with or without the colon. */
const DEFAULT = /^(:?)[=-](.*)$/s;

/** Without Flux, a name in lower case that has no value is left as it is, since nginx's variables look the same. */
export function substitute(written: string, variables: Variables, usesFlux: boolean): Substituted {
  const unknown: string[] = [];
  function fallBackOn(fallback: string): string {
    const inner = substitute(fallback, variables, usesFlux);
    unknown.push(...inner.unknown);
    return inner.text;
  }

  const text = written.replace(REFERENCE, (whole, escape = "", name = "", rest = "", reference?: string): string => {
    if (reference) {
      unknown.push(whole);
      return standInFor(reference);
    }
    if (escape) return whole;
    const value = Object.hasOwn(variables, name) ? variables[name] : undefined;
    if (value === undefined && !usesFlux && /[a-z]/.test(name)) return whole;
    const [, colon, fallback] = DEFAULT.exec(rest) ?? [];
    if (value === "" && colon && fallback !== undefined) return fallBackOn(fallback);
    // Postern does not compute the other forms, such as `${NAME/./-}`.
    if (value !== undefined && (rest === "" || fallback !== undefined)) return value;
    unknown.push(name);
    return fallback ? fallBackOn(fallback) : standInFor(name);
  });
  return { text, unknown };
}

const STAND_IN = "var-";

/** Returns a short DNS label, which most fields take. */
function standInFor(name: string): string {
  const words = name.toLowerCase().match(/[a-z\d]+/g) ?? ["x"];
  return STAND_IN + words.join("-").slice(-24).replace(/^-/, "");
}

/** Whether a name may have been made from a variable whose value is not known. */
export function hasStandIn(name: string): boolean {
  return new RegExp(`\\b${STAND_IN}`).test(name);
}
