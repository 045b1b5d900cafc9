// Resolves what one setting of a TrafficPolicy refers to: Secrets, backends, URLs and issuers of tokens. The function
// that translates a setting gets a `SettingContext` for this. The context also records each reference, so that the
// proxies get the backends and the policy's status reports what is missing.
import type { IssuerEndpoints, TrafficPolicySpec } from "../../../../api/v1alpha1/traffic-policy.ts";
import type { Read } from "../../../collection/derive.ts";
import type { Fetch, Remote, RemoteKeys } from "../../../ir/access-rules.ts";
import { type Backend, refusesLocal } from "../../../ir/backend.ts";
import { Field } from "../../../object/field.ts";
import { invalid, Problem } from "../../../object/problem.ts";
import { keyOf, refTo } from "../../../object/ref.ts";
import {
  type IssuerRequest,
  issuerKey,
  type ObjectMeta,
  POSTERN_GROUP,
  SECRET_KEYS,
  type TrafficPolicy,
} from "../../../table/resources.ts";
import { type BackendInputs, type BackendRef, resolveBackend } from "../../backend/backends.ts";
import type { Collection } from "../../../collection/collection.ts";
import type { TrustBundle } from "../../../ir/trust-bundle.ts";
import { type CheckedSecret, resolveCertificate } from "../../tls/secrets.ts";
import { resolveCaCertificates } from "../../tls/trust.ts";
import { checkGrant } from "../../grants.ts";
import type { HostList, HostVerdict } from "../../backend/external-hosts.ts";
import type { Settings } from "../../settings.ts";
import { type DataRef, parseData, type SecretFormat, valueOrProblem } from "./secret-data.ts";
import { backendForUrl, hostOf, keysUrl, parseUrl } from "./urls.ts";

/** What the translation of a policy may read. */
export interface PolicyInputs extends BackendInputs {
  readonly secrets: Collection<CheckedSecret>;
}

/** The value of one field of a TrafficPolicy's spec, when it is set. */
export type Spec<Name extends keyof TrafficPolicySpec> = NonNullable<TrafficPolicySpec[Name]>;

/**
 * What the translation of one setting can use. Each method takes the field that holds the reference, for its problems.
 */
export interface SettingContext {
  /** The policy's metadata. */
  readonly metadata: ObjectMeta;
  /** The setting itself, such as `spec.jwt`. */
  readonly field: Field;
  /** Postern's command-line flags, and not the policy's settings. */
  readonly settings: Settings;
  /** Reads and parses one key of a Secret or a ConfigMap. One in another namespace needs a ReferenceGrant. */
  data<T>(ref: DataRef, format: SecretFormat<T>, field: Field): T | Problem;
  /** Resolves a backendRef. The proxies get the backend. */
  backend(ref: BackendRef, field: Field, unverifiedTls?: boolean): Backend | Problem;
  /** Has the proxies get a backend that no field names. */
  use(backend: Backend): void;
  /** Reads the CA certificates in a ConfigMap or a Secret. */
  trustBundle(ref: DataRef & { readonly kind: string }, field: Field): TrustBundle | Problem;
  /** Returns the key of a TLS Secret, if it can be used. */
  keyPair(ref: DataRef, field: Field): string | Problem;
  /** Returns a problem unless the policy may ask for TLS that accepts any certificate. */
  checkUnverifiedTls(field: Field): Problem | undefined;
  /**
   * Lets the proxies reach a URL: through `ref` if there is one, and otherwise straight at the URL's host, which the
   * operator's `list` must then allow.
   */
  remote(url: string, ref: BackendRef | undefined, field: Field, list: HostList): Remote | Problem;
  /**
   * Like `remote`, for the URL of an issuer's keys. Those have a backend of their own,
   * which feeds the proxy's cache of keys.
   */
  remoteKeys(url: string, ref: BackendRef | undefined, field: Field): RemoteKeys | Problem;
  /**
   * The endpoints that an issuer has published. Until OIDC discovery has been tried, the result is a problem with the
   * reason "Pending".
   */
  issuer(url: string, field: Field): IssuerEndpoints | Problem;
}

/** What a setting turned out to refer to. Its `SettingContext` fills these lists. */
export interface SettingDependencies {
  readonly backends: Backend[];
  /** The references that lead nowhere or are not permitted, for the condition `ResolvedRefs`. */
  readonly unresolved: Problem[];
  /** An issuer has no `endpoints` while they are not known. */
  readonly issuers: (IssuerRequest & { readonly endpoints?: IssuerEndpoints })[];
}

/** Matches what an issuer's URL may not have: anything but printable ASCII, a space, a query or a fragment. */
const NOT_IN_ISSUER_URL = /[^!-~]|[?#]/;

/** Makes the context for `policy.spec[setting]`. What is looked up through it is added to `dependencies`. */
export function settingContext(
  inputs: PolicyInputs,
  read: Read,
  policy: TrafficPolicy,
  setting: string,
  dependencies: SettingDependencies,
): SettingContext {
  const { table, settings: flags } = inputs;
  const { metadata, savedIssuers = [] } = policy;
  const referrer = {
    group: POSTERN_GROUP,
    kind: "TrafficPolicy",
    namespace: metadata.namespace,
    isGenerated: !!metadata.source,
  };

  /**
   * Records a bad reference for the condition `ResolvedRefs`, with its own reason. Returns a copy with the reason
   * "Invalid", for the condition `Accepted`.
   */
  function recordUnresolved(problem: Problem): Problem {
    dependencies.unresolved.push(problem);
    return problem.with({ reason: "Invalid" });
  }

  function recordBackend(backend: Backend | Problem): Backend | Problem {
    if (backend instanceof Problem) return recordUnresolved(backend);
    dependencies.backends.push(backend);
    return backend;
  }

  function resolve(ref: BackendRef, field: Field, unverifiedTls?: boolean): Backend | Problem {
    return resolveBackend(inputs, read, { ...referrer, protocol: "http1", unverifiedTls }, ref, field);
  }

  function checkHost(url: URL, list: HostList): HostVerdict {
    return inputs.externalHosts.check(read, { list, namespace: metadata.namespace, ...hostOf(url) });
  }

  function findBackendFor(url: URL, ref: BackendRef | undefined, urlField: Field, list: HostList): Backend | Problem {
    if (ref) return resolve(ref, urlField.sibling("backendRef"));
    const verdict = checkHost(url, list);
    if (verdict.refusal !== undefined) return externalNotPermitted(urlField, verdict.refusal);
    return backendForUrl(url, urlField, metadata, verdict);
  }

  /** Parses a URL, and resolves the backend through which it is reached. */
  function resolveUrl(
    text: string,
    ref: BackendRef | undefined,
    field: Field,
    list: HostList,
  ): { url: URL; backend: Backend } | Problem {
    const url = parseUrl(text, field);
    if (url instanceof Problem) return url;
    const backend = findBackendFor(url, ref, field, list);
    return backend instanceof Problem ? recordUnresolved(backend) : { url, backend };
  }

  return {
    metadata,
    field: Field.of(refTo("TrafficPolicy", metadata), "spec", setting),
    settings: flags,
    data({ kind = "Secret", namespace = metadata.namespace, name }, format, field) {
      const denied = checkGrant(table, read, referrer, { group: "", kind, namespace, name }, field);
      if (denied) return recordUnresolved(denied);
      const key = keyOf({ namespace, name });
      const object = kind === "Secret" ? read.get(table.secrets, key) : read.get(table.configMaps, key);
      const parsed = object && parseData(object, kind === "Secret" ? "base64" : "utf8", format);
      if (parsed) return valueOrProblem(parsed, field);
      const wanted = format.madeOfKeys ? "with a password hash" : SECRET_KEYS[format.key];
      const message = `${field} names ${kind} ${key}, which does not exist or has no key ${wanted}. Add that.`;
      return recordUnresolved(new Problem(field, `Invalid${kind}Ref`, message));
    },
    backend: (ref, field, unverifiedTls) => recordBackend(resolve(ref, field, unverifiedTls)),
    use: (backend) => void dependencies.backends.push(backend),
    trustBundle(ref, field) {
      const { bundle, unresolved } = resolveCaCertificates(
        table,
        read,
        referrer,
        [{ group: "", ...ref }],
        field,
        "InvalidKind",
      );
      return bundle ?? recordUnresolved(unresolved[0] as Problem);
    },
    keyPair(ref, field) {
      const secretRef = { ...ref, group: "", kind: "Secret" };
      const key = resolveCertificate(
        table,
        inputs.secrets,
        read,
        referrer,
        secretRef,
        field,
        "InvalidClientCertificateRef",
      );
      return key instanceof Problem ? recordUnresolved(key) : key;
    },
    checkUnverifiedTls(field) {
      // ingress-nginx verifies no backend, and the operator has chosen to serve its Ingresses as they are.
      if (flags.unverifiedTls || metadata.source) return undefined;
      return invalid(
        field,
        "is not allowed here. Give the backends a BackendTLSPolicy, or ask the operator to run Postern with --allow-unverified-tls.",
      );
    },
    remote(text, ref, field, list) {
      const resolved = resolveUrl(text, ref, field, list);
      if (resolved instanceof Problem) return resolved;
      dependencies.backends.push(resolved.backend);
      return { url: resolved.url.href, backend: resolved.backend.name };
    },
    remoteKeys(text, ref, field) {
      const resolved = resolveUrl(text, ref, field, "issuers");
      if (resolved instanceof Problem) return resolved;
      const { backend } = resolved;
      const url = keysUrl(resolved.url, backend, field);
      if (url instanceof Problem) return url;
      // The JWKS gets a backend of its own. A backendRef's name has slashes between its parts, and a URL's has colons.
      const name = backend.name + (ref ? "/keys" : ":keys");
      dependencies.backends.push({ ...backend, name, servesKeys: true });
      const checkedFor = refusesLocal(backend.target) && { checkedFor: metadata.namespace };
      return { url, backend: name, isDirect: !ref, ...checkedFor };
    },
    issuer(url, field) {
      const parsed = parseUrl(url, field);
      if (parsed instanceof Problem || NOT_IN_ISSUER_URL.test(url))
        return invalid(
          field,
          "is not a URL that can be asked for its endpoints. Correct it, or give those in the policy.",
        );
      const verdict = checkHost(parsed, "issuers");
      if (verdict.refusal !== undefined) return externalNotPermitted(field, verdict.refusal);
      const request = { url, ...verdict };
      // The provider runs OIDC discovery in the background, and puts the results in the table.
      const answer = read.get(table.issuers, issuerKey(request));
      // The policy's status has the issuer's last answer, for a restart while the issuer cannot be reached.
      const endpoints = answer?.endpoints ?? savedIssuers.find(({ issuer }) => issuer === url);
      dependencies.issuers.push({ ...request, endpoints });
      if (endpoints) return endpoints;
      if (!answer?.failure) return new Problem(field, "Pending", `${field} has not been asked for its endpoints yet.`);
      return invalid(
        field,
        `cannot be asked for its endpoints: ${answer.failure}. Correct it, or give the URLs in the policy.`,
      );
    },
  };
}

/**
 * Describes a GET of `path` that the proxy sends to a backend. Its Host is the backend's external hostname, or else its
 * name in the cluster's DNS.
 */
export function fetchFrom({ name, target }: Backend, path = "/"): Fetch {
  if (target.type === "dns") return { backend: name, host: target.hostname, path };
  const service = "ref" in target ? target.ref : undefined;
  return { backend: name, host: `${service?.name}.${service?.namespace}.svc`, path };
}

function externalNotPermitted(field: Field, refusal: string): Problem {
  return new Problem(field, "RefNotPermitted", `${field} is an address outside the cluster's Services. ${refusal}`);
}
