// Resolves a backendRef, of a route, a listener's filter or a policy, to a `Backend` of the IR. This file has the list
// of backend kinds, and the steps that are the same for all of them: ReferenceGrants, and XBackendTrafficPolicies.
// Nothing here reads endpoints, so pod churn translates no route again.
//
// A backend's name is that of its Envoy cluster. A "variant" is a copy that needs other cluster settings, and so gets a
// suffix on its name, such as `/auth`.
import type { HTTPRouteBackendRef as BackendRef } from "../../../api/gateway/types.ts";
import type { Read } from "../../collection/derive.ts";
import { fingerprint } from "../values/fingerprint.ts";
import type { Backend, BackendTls } from "../../ir/backend.ts";
import type { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import type { ObjectRef } from "../../object/ref.ts";
import { checkGrant, type Referrer } from "../grants.ts";
import type { BackendInputs, BackendKind } from "./kinds/kind.ts";
import { SERVICE } from "./kinds/service.ts";
import { X_BACKEND } from "./kinds/xbackend.ts";

export type { BackendInputs, BackendRef };

/** Every kind of object that a backendRef may name. */
const BACKEND_KINDS: readonly BackendKind[] = [SERVICE, X_BACKEND];

/** The object that has the backendRef, and how it means to use the backend. */
interface BackendReferrer extends Referrer {
  /** What it speaks to the backend. `auth` is HTTP to an authorization server. */
  readonly protocol: Backend["protocol"];
  /** Whether a TrafficPolicy asks for TLS that accepts any certificate, where no other TLS is configured. */
  readonly unverifiedTls?: boolean;
  /** A TrafficPolicy's other TLS settings for such a backend. They win over `unverifiedTls`. */
  readonly tls?: BackendTls;
  /** Whether a TrafficPolicy asks for a Service's cluster IP in place of its endpoints. */
  readonly useClusterIP?: boolean;
}

/** Gives the backend that a backendRef names, or the problem to report in ResolvedRefs. `field` is the backendRef. */
export function resolveBackend(
  inputs: BackendInputs,
  read: Read,
  referrer: BackendReferrer,
  { group, kind, namespace = referrer.namespace, name, port }: BackendRef,
  field: Field,
): Backend | Problem {
  const backendKind = BACKEND_KINDS.find((known) => known.group === group && known.kind === kind);
  if (!backendKind) {
    const choices = BACKEND_KINDS.map(({ nameWithArticle }) => nameWithArticle).join(" or ");
    return new Problem(field, "InvalidKind", `${field} names kind ${kind} of group "${group}". Name ${choices}.`);
  }
  const denied = checkGrant(inputs.table, read, referrer, { group, kind, namespace, name }, field);
  if (denied) return denied;

  const ref = { kind, namespace, name };
  const isAuthServer = referrer.protocol === "auth";
  const protocol = isAuthServer ? "http1" : referrer.protocol;
  const unverifiedTls = (!!referrer.unverifiedTls || !!referrer.tls) && protocol !== "udp";
  let backend = backendKind.resolve(inputs, read, {
    ref,
    port,
    protocol,
    unverifiedTls,
    useClusterIP: referrer.useClusterIP,
    field,
  });
  if (backend instanceof Problem) return backend;

  if (isAuthServer) backend = asAuthServer(backend);
  else if (unverifiedTls && !backend.tls) backend = withPolicyTls(backend, referrer.tls);
  return withXBackendTrafficPolicy(inputs, read, ref, backend);
}

function asAuthServer(backend: Backend): Backend {
  return { ...backend, name: `${backend.name}/auth`, protocol: backend.protocol === "h2c" ? "auth-h2c" : "auth" };
}

function withPolicyTls(backend: Backend, tls: BackendTls | undefined): Backend {
  if (!tls) return { ...backend, name: `${backend.name}/unverified`, tls: "unverified" };
  const identity = [tls.serverName, tls.bundle?.name, tls.clientCertificate].join();
  return { ...backend, name: `${backend.name}/tls-${fingerprint(identity)}`, tls };
}

/** Adds the retry budget and the session persistence of the XBackendTrafficPolicy on `ref`, if it has a valid one. */
function withXBackendTrafficPolicy(inputs: BackendInputs, read: Read, ref: ObjectRef, backend: Backend): Backend {
  const policy = inputs.xBackendTraffic.valueFor(read, ref);
  if (!policy || policy instanceof Problem) return backend;
  const { retryBudget, session } = policy;
  // Envoy keeps a retry budget for each cluster. So that the backend has only one, every rule uses the same variant,
  // whether or not it has a `retry` of its own.
  const variant = retryBudget ? withRetriesLeftToRules(backend) : backend;
  return { ...variant, retryBudget, session: backend.session ?? session };
}

/**
 * Returns the variant of a backend for a rule with a `retry` of its own. A cluster usually has a default retry policy,
 * for requests that the backend did not receive. With `leavesRetries` it has none, and the route's policy decides.
 */
export function withRetriesLeftToRules(backend: Backend): Backend {
  return backend.leavesRetries ? backend : { ...backend, name: `${backend.name}/retried`, leavesRetries: true };
}

/**
 * Returns the problem of a backendRef whose backend gets no traffic because of its BackendTLSPolicy (`tls: "refused"`).
 */
export function invalidBackendTlsPolicy(field: Field): Problem {
  const message = `${field} names a backend whose BackendTLSPolicy is invalid, or names a port that the Service lacks. Correct what that policy's status names.`;
  return new Problem(field, "InvalidBackendTLSPolicy", message);
}
