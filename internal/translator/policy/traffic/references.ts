// How one setting of a policy reaches Secrets, backends and URLs.
import { isIP } from "node:net";
import type { Reference } from "../../../../api/v1alpha1/schema.ts";
import { type IssuerEndpoints, TrafficPolicySpec } from "../../../../api/v1alpha1/traffic-policy.ts";
import type { Read } from "../../../collection/derive.ts";
import { type Backend, withoutDots } from "../../../ir/backend.ts";
import type { Fetch, Remote, RemoteKeys } from "../../../ir/checkpoint.ts";
import {
  keyOf,
  type ObjectMeta,
  POSTERN_GROUP,
  type Secret,
  SECRET_KEYS,
  titleOf,
  type TrafficPolicy,
} from "../../../table/resources.ts";
import { type BackendInputs, type BackendRef, resolveBackend } from "../../backends.ts";
import { Problem } from "../../conditions.ts";
import { checkGrant } from "../../grants.ts";
import { EXTERNAL_REMEDY, type Settings } from "../../settings.ts";
import { SYSTEM_ROOTS } from "../../tls/validation.ts";

export type Spec<Field extends keyof TrafficPolicySpec> = NonNullable<TrafficPolicySpec[Field]>;

/** There is one for each key of a Secret, and it is always given the same field. */
type Parser<T> = (text: string, field: string) => T | Problem;

export interface SettingContext {
  readonly metadata: ObjectMeta;
  readonly settings: Settings;
  /** What `parse` makes of one of the keys that Postern keeps. All the policies that name the object share the result. */
  data<T>(ref: Reference & { readonly kind?: string }, key: keyof Secret, field: string, parse: Parser<T>): T | Problem;
  backend(ref: BackendRef, field: string): Backend | Problem;
  /** Through `ref` if there is one, and otherwise straight to the URL's host. */
  remote(url: string, ref: BackendRef | undefined, field: string): Remote | Problem;
  /** The same for an issuer's keys, which have a backend of their own. */
  remoteKeys(url: string, ref: BackendRef | undefined, field: string): RemoteKeys | Problem;
  /** What the issuer says of itself. */
  issuer(url: string, field: string): IssuerEndpoints | Problem;
}

/** What a setting turned out to need. */
export interface Needs {
  readonly backends: Backend[];
  readonly unresolved: Problem[];
  /** Without endpoints while they are not known. */
  readonly issuers: { readonly url: string; readonly endpoints?: IssuerEndpoints }[];
}

export function invalid(message: string): Problem {
  return new Problem("Invalid", message);
}

export function settingContext(inputs: BackendInputs, read: Read, policy: TrafficPolicy, needs: Needs): SettingContext {
  const { table, settings } = inputs;
  const { metadata, savedIssuers = [] } = policy;
  const from = { group: POSTERN_GROUP, kind: "TrafficPolicy", namespace: metadata.namespace };
  function unresolved(problem: Problem): Problem {
    needs.unresolved.push(problem);
    return invalid(problem.message);
  }
  function use(backend: Backend | Problem): Backend | Problem {
    if (backend instanceof Problem) return unresolved(backend);
    needs.backends.push(backend);
    return backend;
  }
  const resolve = (ref: BackendRef, field: string): Backend | Problem =>
    resolveBackend(inputs, read, { ...from, protocol: "http1" }, ref, field);
  function remote(url: string, ref: BackendRef | undefined, field: string, servesKeys: boolean): Remote | Problem {
    const parsed = parseUrl(url, field);
    if (parsed instanceof Problem) return parsed;
    const found = ref ? resolve(ref, field.replace(/\w+$/, "backendRef")) : hostOf(parsed, field, metadata, settings);
    const through = use(
      servesKeys && !(found instanceof Problem)
        ? { ...found, name: `${found.name}${ref ? "/" : ":"}keys`, servesKeys }
        : found,
    );
    return through instanceof Problem ? through : { url: parsed.href, backend: through.name };
  }

  return {
    metadata,
    settings,
    backend: (ref, field) => use(resolve(ref, field)),
    data({ kind = "Secret", namespace = metadata.namespace, name }, key, field, parse) {
      const denied = checkGrant(table, read, from, { group: "", kind, namespace, name }, field);
      if (denied) return unresolved(denied);
      const object = keyOf({ namespace, name });
      const holder = kind === "Secret" ? read.get(table.secrets, object) : read.get(table.configMaps, object);
      const content = holder && parsedOnce(holder, kind === "Secret" ? "base64" : "utf8", key, field, parse);
      const message = `${field} names ${kind} ${object}, which does not exist or has no key ${SECRET_KEYS[key]}. Add that.`;
      return content ?? unresolved(new Problem(`Invalid${kind}Ref`, message));
    },
    remote: (url, ref, field) => remote(url, ref, field, false),
    remoteKeys(url, ref, field) {
      const keys = remote(url, ref, field, true);
      return keys instanceof Problem ? keys : { ...keys, isDirect: !ref };
    },
    issuer(url, field) {
      if (parseUrl(url, field) instanceof Problem || /[^!-~]|[?#]/.test(url))
        return invalid(
          `${field} is not a URL that can be asked for its endpoints. Correct it, or give those in the policy.`,
        );
      if (!settings.externalBackends) return external(field);
      const { endpoints = savedIssuers.find(({ issuer }) => issuer === url), failure } =
        read.get(table.issuers, url) ?? {};
      needs.issuers.push({ url, endpoints });
      if (endpoints) return endpoints;
      return failure
        ? invalid(`${field} cannot be asked for its endpoints: ${failure}. Correct it, or give the URLs in the policy.`)
        : new Problem("Pending", `${field} has not been asked for its endpoints yet.`);
    },
  };
}

/** By Secret or ConfigMap. An edit makes a new object, so nothing here goes stale. */
const PARSED = new WeakMap<Secret, Map<keyof Secret, unknown>>();

/** Undefined if the key is missing or blank. */
function parsedOnce<T>(
  holder: Secret,
  encoding: BufferEncoding,
  key: keyof Secret,
  field: string,
  parse: Parser<T>,
): T | Problem | undefined {
  const results = PARSED.get(holder) ?? new Map<keyof Secret, unknown>();
  PARSED.set(holder, results);
  if (!results.has(key)) {
    // This drops a byte order mark.
    const text = new TextDecoder().decode(Buffer.from(holder[key] ?? "", encoding)).trim();
    results.set(key, text ? parse(text, field) : undefined);
  }
  return results.get(key) as T | Problem | undefined;
}

export function parseUrl(url: string, field: string): URL | Problem {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  return parsed &&
    /^https?:$/.test(parsed.protocol) &&
    parsed.port !== "0" &&
    !parsed.username &&
    !parsed.password &&
    !parsed.hash
    ? parsed
    : invalid(`${field} is not an http or https URL, or has a user or a fragment. Correct it.`);
}

export function fetchFrom({ name, target }: Backend, path = "/"): Fetch {
  const [namespace, service] = "object" in target ? target.object.replace(/^\w+ /, "").split("/") : [];
  return { backend: name, host: target.type === "dns" ? target.hostname : `${service}.${namespace}.svc`, path };
}

function external(field: string): Problem {
  return new Problem("RefNotPermitted", `${field} is an address outside the cluster's Services. ${EXTERNAL_REMEDY}`);
}

function hostOf(url: URL, field: string, metadata: ObjectMeta, settings: Settings): Backend | Problem {
  if (!settings.externalBackends) return external(field);
  const hostname = url.hostname.replace(/^\[|\]$/g, "");
  const isSecure = url.protocol === "https:";
  if (isIP(hostname) ? isSecure : !/^[\w.-]{1,253}$/.test(hostname))
    return new Problem("UnsupportedValue", `${field} has a host that cannot be reached or verified. Use a DNS name.`);
  const port = Number(url.port || (isSecure ? 443 : 80));
  return {
    name: withoutDots(`issuer:${metadata.namespace}:${metadata.name}:${url.protocol}${hostname}:${port}`),
    protocol: "http1",
    target: { type: "dns", object: titleOf("TrafficPolicy", metadata), hostname, port },
    tls: isSecure
      ? { serverName: hostname, bundle: SYSTEM_ROOTS, names: [{ type: "dns", value: hostname }] }
      : undefined,
  };
}
