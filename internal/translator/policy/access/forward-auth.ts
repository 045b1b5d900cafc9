// Translates the access rule `forwardAuth`, which has the proxy ask an external authorization
// server about each request.
import { invalid, Problem } from "../../../object/problem.ts";
import { KIB } from "../../budget/budget.ts";
import { scriptHeadersWeight, scriptWeight } from "../../budget/template-weight.ts";
import type { ForwardAuth } from "../../../ir/access-rules.ts";
import type { Template } from "../../../ir/template.ts";
import type { Field } from "../../../object/field.ts";
import { parseTemplate, parseTemplatedHeaders } from "../../values/template.ts";
import { fetchFrom, type SettingContext, type Spec } from "../traffic/references.ts";
import { checkHeaders } from "./headers.ts";
import type { AccessRuleTranslator } from "./rule-translator.ts";

/**
 * The entry for `forwardAuth` in the table of access rules. `weight` estimates the bytes of Envoy's memory that a rule
 * takes. `identityHeaders` are copied from the server's answer, to tell the backend who the client is.
 */
export const FORWARD_AUTH: AccessRuleTranslator<"forwardAuth"> = {
  translate(spec, context) {
    const { signInURL, identityHeaders = [], method, strict } = spec;
    const { field } = context;
    const server = translateServer(spec, context);
    if (server instanceof Problem) return server;
    if (signInURL?.includes("#")) return invalid(field.child("signInURL"), "has a fragment. Remove it.");
    const signInLocation =
      spec.signInLocation === undefined
        ? undefined
        : parseTemplate(spec.signInLocation, field.child("signInLocation"), "script");
    if (signInLocation instanceof Problem) return signInLocation;
    const headers = spec.headers && parseTemplatedHeaders(spec.headers, field.child("headers"));
    if (headers instanceof Problem) return headers;
    const problem = checkHeaders(field, identityHeaders);
    if (problem) return problem;
    return {
      ...server,
      method,
      headers,
      strict,
      signInUrl: signInURL,
      signInLocation,
      identityHeaders: identityHeaders.map((name) => name.toLowerCase()),
    };
  },
  weight: ({ headers, url, signInLocation }) =>
    15 * KIB +
    scriptHeadersWeight(headers) +
    scriptWeight([url?.host, url?.path, signInLocation].filter((template) => !!template)),
  identityHeaders: ({ identityHeaders = [] }) => identityHeaders,
};

/** Resolves the server, and says what to request of it. */
function translateServer(
  spec: Spec<"forwardAuth">,
  context: SettingContext,
): Pick<ForwardAuth, "server" | "url"> | Problem {
  const { backendRef, path, unverifiedTLS } = spec;
  const { field } = context;
  const parsed = spec.url === undefined ? undefined : parseUrlTemplate(spec.url, field.child("url"));
  if (parsed instanceof Problem) return parsed;
  const url = parsed && { host: parsed.host, path: parsed.path };
  if (backendRef) {
    const refused = unverifiedTLS ? context.checkUnverifiedTls(field.child("unverifiedTLS")) : undefined;
    const backend = refused ?? context.backend(backendRef, field.child("backendRef"), unverifiedTLS);
    return backend instanceof Problem ? backend : { server: fetchFrom(backend, path), url };
  }

  if (!parsed || parsed.origin.includes("{"))
    return invalid(
      field.child("url"),
      "takes its scheme or its host from the request. Write them out, or add a backendRef.",
    );
  const remote = context.remote(parsed.origin, undefined, field.child("url"), "backends");
  if (remote instanceof Problem) return remote;
  return { server: { backend: remote.backend, host: new URL(remote.url).host, path: "/" }, url };
}

/** Splits a URL into its scheme with its host, and the templates for the Host header and the path. */
function parseUrlTemplate(text: string, field: Field): { origin: string; host: Template; path: Template } | Problem {
  const [, origin, hostText, rest = ""] =
    /^((?:https?|\{Scheme\}):\/\/((?:[\w.:[\]-]|\{Host(?:name)?\})+))((?:[/?]|\{URI\}|\{Path\})[!-~]*)?$/.exec(text) ??
    [];
  if (!origin || !hostText) return invalid(field, "is not an http or https URL. Correct it.");
  const host = parseTemplate(hostText, field, "script");
  if (host instanceof Problem) return host;
  const path = parseTemplate(/^[/{]/.test(rest) ? rest : `/${rest}`, field, "script");
  return path instanceof Problem ? path : { origin, host, path };
}
