// Reduces the Gateway API's objects and Postern's own to what the translator's input (the table) keeps: some metadata,
// and the whole spec. Fields of older API versions are converted here, so the translator sees only the newest. kinds.ts
// says which function trims which kind.
import type { Static } from "@sinclair/typebox";
import type { OlderBackendTLSPolicySpec, OlderGatewaySpec } from "../../../api/gateway/older.ts";
import type { TrafficPolicyStatus } from "../../../api/v1alpha1/traffic-policy.ts";
import type { KubeObject } from "../../kube/object.ts";
import {
  type BackendTLSPolicy,
  CONTROLLER_NAME,
  DELEGATE_ANNOTATION,
  type Gateway,
  type ObjectMeta,
  type Resource,
  type TrafficPolicy,
} from "../resources.ts";

/** Keeps the spec, and the metadata that identifies the object and orders it by age. Most custom kinds need no more. */
export function trimToSpec<Kept extends Resource<unknown>>({ metadata, spec, status }: KubeObject): Kept {
  const { namespace = "", name, uid = "", generation = 1, creationTimestamp } = metadata;
  const createdAt = creationTimestamp ? Date.parse(creationTimestamp) : 0;
  const delegations = metadata.annotations?.[DELEGATE_ANNOTATION];
  const rare = { ...countOtherAncestors(status), ...(delegations && { delegations }) };
  return { metadata: { namespace, name, uid, generation, createdAt, ...rare }, spec } as Kept;
}

/** Counts other controllers' entries in a policy's status, which leave less room there for Postern's. */
function countOtherAncestors(status: unknown): Pick<ObjectMeta, "otherAncestors"> {
  const { ancestors = [] } = (status ?? {}) as { ancestors?: readonly { controllerName: string }[] };
  const count = ancestors.filter(({ controllerName }) => controllerName !== CONTROLLER_NAME).length;
  return count > 0 ? { otherAncestors: count } : {};
}

/** Also moves `spec.backendTLS`, which older CRDs have, to its present place at `spec.tls.backend`. */
export function trimGateway(object: KubeObject): Gateway {
  const { backendTLS: backend, ...rest } = (object.spec ?? {}) as OlderGatewaySpec;
  return trimToSpec(backend ? { ...object, spec: { ...rest, tls: { backend } } } : object);
}

/**
 * Also converts v1alpha2, which has other names for the same fields. If such a policy were not understood, its backends
 * would get plain text.
 */
export function trimBackendTLSPolicy(object: KubeObject): BackendTLSPolicy {
  const { targetRef, tls } = (object.spec ?? {}) as Partial<OlderBackendTLSPolicySpec>;
  if (!targetRef || !tls) return trimToSpec(object);
  const { namespace = object.metadata.namespace, ...target } = targetRef;
  const { hostname, caCertRefs: caCertificateRefs, wellKnownCACerts: wellKnownCACertificates } = tls;
  const spec = {
    // A policy cannot target an object in another namespace.
    targetRefs: namespace === object.metadata.namespace ? [target] : [],
    validation: { hostname, caCertificateRefs, wellKnownCACertificates },
  };
  return trimToSpec({ ...object, spec });
}

/**
 * Also keeps what Postern saves in the policy's status for its next start, and the `malformed` mark of a policy from a
 * file that fails its schema.
 */
export function trimTrafficPolicy(object: KubeObject): TrafficPolicy {
  const { status, malformed } = object as { status?: Static<typeof TrafficPolicyStatus>; malformed?: boolean };
  return {
    ...trimToSpec<TrafficPolicy>(object),
    savedIssuers: status?.issuers,
    savedProtected: status?.protected,
    malformed,
  };
}
