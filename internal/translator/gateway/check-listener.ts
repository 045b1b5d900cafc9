// Checks each listener of a Gateway or a ListenerSet by itself: its protocol, certificates, client validation, filters and
// route kinds. gateways.ts then puts the listeners of a Gateway together, to find conflicts and to apply the budgets.
//
// A budget is the limit on what one namespace may put on a Gateway's proxy, and a weight is an estimate of that cost in
// bytes of Envoy's memory (budget/budget.ts).
import { uniq } from "es-toolkit";
import type { OlderListenerTLS } from "../../../api/gateway/older.ts";
import { BUNDLE_VERSION, type GatewayListener } from "../../../api/gateway/types.ts";
import type { Collection } from "../../collection/collection.ts";
import type { Read } from "../../collection/derive.ts";
import { restricts } from "../../ir/access.ts";
import type { ClientValidation } from "../../ir/gateway.ts";
import { Field } from "../../object/field.ts";
import { combine, Problem, unsupported } from "../../object/problem.ts";
import { keyOf, wholeObject } from "../../object/ref.ts";
import { GATEWAY_GROUP } from "../../table/resources.ts";
import type { BackendInputs } from "../backend/backends.ts";
import { certifiedNamesWeight, tlsWeight } from "../budget/listener-weight.ts";
import { ANY_HOST, isCertifiedFor } from "../host/hostnames.ts";
import type { TargetPolicies } from "../policy/traffic/effective-policy.ts";
import type { KeyPair } from "../tls/certificates.ts";
import { clientValidationOn, type FrontendTls } from "../tls/frontend.ts";
import { type CheckedSecret, resolveCertificate } from "../tls/secrets.ts";
import { type ListenerFilters, translateListenerFilters } from "./listener-filters.ts";
import {
  type GatewayOrSet,
  CERTIFICATE_ONLY,
  isCertificateOnly,
  LISTENER_PROTOCOLS,
  type ParentListener,
  parentListenerOf,
  type RouteKindsByProtocol,
  terminatesTls,
} from "./listeners.ts";

/** A listener with its references resolved, and with what is wrong in it. */
export interface CheckedListener extends ParentListener, Pick<ListenerFilters, "auth" | "backends"> {
  /** Its index in `spec.listeners`. */
  readonly index: number;
  /** See `CERTIFICATE_ONLY`. */
  readonly isCertificateOnly?: boolean;
  /** The namespace/name of each usable Secret among its `certificateRefs`. */
  readonly certificates: readonly string[];
  readonly clientValidation?: ClientValidation;
  /** The bytes of proxy memory that its TLS settings add to each of its filter chains, as the budgets estimate them. */
  readonly tlsWeight: number;
  /** The bytes that the hostnames in its certificates add, if it is an HTTPS listener with no hostname of its own. */
  readonly namesWeight: number;
  /** Whether it is refused because of its namespace's budget. It then takes no routes. */
  readonly isOverBudget?: boolean;
  /** Whether it is refused and has no effect at all: it takes no routes, and keeps no port or hostname from others. */
  readonly isExcluded?: boolean;
  /** The problem for its Conflicted condition. conflicts.ts sets it. */
  readonly conflict?: Problem;
  /** The warning for its OverlappingTLSConfig condition. overlaps.ts sets it. */
  readonly overlap?: Problem;
  /** Why it is not accepted. */
  readonly refusal?: Problem;
  /** Its invalid references, for ResolvedRefs. */
  readonly unresolved?: Problem;
}

/** What the check of a listener may read. */
export interface ListenerInputs extends BackendInputs {
  readonly secrets: Collection<CheckedSecret>;
  /** The TrafficPolicies that target each object or its listeners, by a key such as "Gateway default/web". */
  readonly targetPolicies: Collection<TargetPolicies>;
  readonly routeKinds: RouteKindsByProtocol;
  /** Each Gateway's `spec.tls.frontend`. */
  readonly frontends: Collection<FrontendTls>;
}

/**
 * Returns the `Field` that locates a listener in its object. Its problems show in the listener's own status, so
 * messages print paths relative to it: `tls.options`, not `spec.listeners[0].tls.options`.
 */
export function listenerField({ origin, index }: Pick<CheckedListener, "origin" | "index">): Field {
  return Field.of(wholeObject(origin), "spec", "listeners", index).printedAs("");
}

/** Whether a proxy can serve the listener: it is accepted, and it has a usable certificate if it needs one. */
export function isServable(listener: CheckedListener): boolean {
  return !listener.refusal && (!terminatesTls(listener) || listener.certificates.length > 0);
}

/** Refuses a listener that its object may not have at all. It keeps only what its status needs. */
export function excluded(listener: CheckedListener, refusal: Problem): CheckedListener {
  return { ...listener, refusal, isExcluded: true, certificates: [], auth: [], backends: [], policy: undefined };
}

/** Checks all the listeners of one object, and gives them in the same order. */
export function checkListeners(inputs: ListenerInputs, read: Read, object: GatewayOrSet): CheckedListener[] {
  return object.listeners.map((spec, index) => {
    const listener = parentListenerOf(object, spec, inputs.routeKinds);
    const field = listenerField({ origin: listener.origin, index });
    const isHttps = listener.protocol === "HTTPS";
    const resolved = terminatesTls(listener) ? resolveCertificates(inputs, read, spec, field) : [];
    const certificates = uniq(resolved.filter((result) => typeof result === "string"));
    const keyPairs = certificates.map((key) => read.get(inputs.secrets, key) as KeyPair);
    const frontend = isHttps ? clientValidationOn(read.get(inputs.frontends, object.gateway), spec.port) : undefined;
    const filters = translateListenerFilters(inputs, read, spec, field);
    return {
      ...listener,
      index,
      ...(isCertificateOnly(spec) && { isCertificateOnly: true }),
      auth: filters.auth,
      backends: filters.backends,
      certificates,
      clientValidation: frontend?.validation,
      tlsWeight: tlsWeight(keyPairs, frontend?.validation),
      namesWeight: isHttps && listener.hostname === ANY_HOST ? certifiedNamesWeight(keyPairs) : 0,
      refusal:
        findUnsupported(spec, field) ??
        frontend?.refusal ??
        filters.refusal ??
        checkFiltersAgainstPolicies(listener, filters, field),
      unresolved: combine([
        ...checkRouteKinds(spec, field, inputs.routeKinds),
        ...resolved.filter((result) => result instanceof Problem),
        ...(frontend?.unresolved ?? []),
        ...filters.unresolved,
        ...(isCertificateOnly(spec) ? checkCoverage(listener.hostname, keyPairs, field) : []),
      ]),
    };
  });
}

/**
 * Refuses a listener that has ExternalAuth filters and is under the access rules of another namespace's TrafficPolicy.
 * The filters run before those rules, so a ListenerSet's authorization server would be sent requests that the Gateway's
 * owner keeps out. The same goes for a locked redirect to HTTPS and a locked size cap.
 */
function checkFiltersAgainstPolicies(
  { origin, protocol, policy }: ParentListener,
  { auth }: ListenerFilters,
  field: Field,
): Problem | undefined {
  if (auth.length === 0) return undefined;
  // `guards` has one access check for each policy that applies. A mere rate limit does not count as `restricts`.
  const bypassed = policy?.guards.find(({ check }) => restricts(check) && check.policyNamespace !== origin.namespace);
  const lock = policy?.locks?.find(
    ({ setting, value, policy: { namespace } }) =>
      (setting === "maxRequestSize" || (setting === "httpsRedirect" && protocol === "HTTP")) &&
      !!value &&
      namespace !== origin.namespace,
  );
  const later = bypassed
    ? `access rules of TrafficPolicy ${bypassed.check.policy}`
    : lock && `locked ${lock.setting} of TrafficPolicy ${keyOf(lock.policy)}`;
  if (!later) return undefined;
  return unsupported(
    field.child("filters", "requests"),
    `filters.requests, which would run before the ${later},`,
    "Put the filter on the routes, or use a TrafficPolicy with forwardAuth.",
  );
}

/** Gives a Secret's key or a problem for each of `tls.certificateRefs`. One bad reference does not spoil the others. */
function resolveCertificates(
  { table, secrets }: ListenerInputs,
  read: Read,
  { tls }: GatewayListener,
  field: Field,
): (string | Problem)[] {
  const reason = "InvalidCertificateRef";
  const refs = tls?.certificateRefs ?? [];
  if (refs.length === 0) {
    const message = "A listener that terminates TLS needs a Secret in tls.certificateRefs. Add one.";
    return [new Problem(field, reason, message)];
  }
  const refField = (index: number): Field => field.child("tls", "certificateRefs", index);
  const resolved = refs.map((ref, index) =>
    resolveCertificate(table, secrets, read, field.object, ref, refField(index), reason),
  );

  // Envoy classes an Ed25519 key as RSA. Given both, it would serve one of them to every client, even to a client that
  // can verify only the other. So the Ed25519 certificate is refused.
  const keyTypes = resolved.map((key) =>
    typeof key === "string" ? (read.get(secrets, key) as KeyPair).keyType : undefined,
  );
  if (!keyTypes.includes("rsa")) return resolved;
  return resolved.map((result, index) => {
    if (keyTypes[index] !== "ed25519") return result;
    const message = `${refField(index)} has an Ed25519 key, which cannot be served beside an RSA one. Remove either, or use ECDSA instead of RSA.`;
    return new Problem(refField(index), reason, message);
  });
}

/** Finds a protocol or a TLS setting that Postern does not serve. */
function findUnsupported(spec: GatewayListener, field: Field): Problem | undefined {
  const { protocol, hostname, tls } = spec;
  if (!LISTENER_PROTOCOLS.includes(protocol)) {
    const served = LISTENER_PROTOCOLS.join(", ");
    return new Problem(field, "UnsupportedProtocol", `Protocol ${protocol} is not supported. Use one of ${served}.`);
  }
  if ((tls as OlderListenerTLS | undefined)?.frontendValidation !== undefined) {
    return unsupported(
      field.child("tls", "frontendValidation"),
      "tls.frontendValidation, from an older Gateway API,",
      `Use the Gateway's spec.tls.frontend, which needs the CRDs of ${BUNDLE_VERSION}. Remove this listener until they are installed: they drop the field, and would let in clients with no certificate.`,
    );
  }
  const options = field.child("tls", "options");
  if (Object.keys(tls?.options ?? {}).length > Number(isCertificateOnly(spec)))
    return unsupported(options, "tls.options");
  if (isCertificateOnly(spec) && (protocol !== "HTTPS" || !hostname || tls?.certificateRefs?.length !== 1))
    return unsupported(options, `${CERTIFICATE_ONLY} without HTTPS, a hostname and one certificate`, "Give it those.");
  return undefined;
}

/** A certificate-only listener's certificate is not used if it is for other hostnames. */
function checkCoverage(hostname: string, [pair]: readonly KeyPair[], field: Field): Problem[] {
  if (!pair || isCertifiedFor(pair.names, hostname)) return [];
  const message = `Its certificate is not for ${hostname}, so clients get that of the listener that serves them. Correct either.`;
  return [new Problem(field.child("tls", "certificateRefs", 0), "InvalidCertificateRef", message)];
}

/** Gives a problem for each of `allowedRoutes.kinds` that the listener's protocol cannot carry. */
function checkRouteKinds(
  { protocol, allowedRoutes }: GatewayListener,
  field: Field,
  routeKinds: RouteKindsByProtocol,
): Problem[] {
  const carried = routeKinds.get(protocol) ?? [];
  return (allowedRoutes.kinds ?? [])
    .filter(({ group, kind }) => group !== GATEWAY_GROUP || !carried.includes(kind))
    .map(({ group, kind }) => {
      const message = `${kind}.${group} cannot be served over ${protocol}. Remove it from allowedRoutes.kinds.`;
      return new Problem(field, "InvalidRouteKinds", message);
    });
}
