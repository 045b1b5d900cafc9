// Works out the status of the Gateway API's own policies and of XBackends. Each has an entry in `status.ancestors` for
// every Gateway that it affects. A TrafficPolicy's status has the same form, but is made in traffic-policy-status.ts.
//
// `derive` is a cached map over a collection: an entry is recomputed when its source, or anything that it got through
// `read`, changes (see collection/collection.ts).
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { combine, Problem } from "../../object/problem.ts";
import { keyOf, type ObjectRef, refTo } from "../../object/ref.ts";
import type { ANCESTOR_KIND_NAMES } from "../../table/kinds.ts";
import { compareText } from "../../table/resources.ts";
import type { BackendInputs } from "../backend/backends.ts";
import type { PolicyAncestors } from "../policy/ancestors.ts";
import type { Policies } from "../policy/policies.ts";
import { resolvedRefs, trueUnless } from "./conditions.ts";
import { type AncestorStatus, ancestorStatus, policyConditions } from "./policy-status.ts";

/** For each kind, the status of its objects by their keys. */
export type AncestorStatuses = Readonly<Record<(typeof ANCESTOR_KIND_NAMES)[number], Collection<AncestorStatus>>>;

/** The results of translation that these statuses report on. */
export interface AncestorStatusInputs extends BackendInputs {
  /** The XTelemetryPolicies. */
  readonly telemetry: Policies<unknown>;
  /** Says which Gateways a policy affects, and which Gateways use a Service or an XBackend. */
  readonly policyAncestors: PolicyAncestors;
  /** A reference to each of Postern's Gateways, by its key. */
  readonly gatewayRefs: Collection<ObjectRef>;
}

/** Makes the collection of statuses for each of the four kinds. */
export function ancestorStatuses({
  table,
  policyAncestors,
  gatewayRefs,
  xBackends,
  tlsPolicies,
  xBackendTraffic,
  telemetry,
}: AncestorStatusInputs): AncestorStatuses {
  const sortedGatewayRefs = (read: Read, gateways: readonly string[]): ObjectRef[] =>
    gateways.toSorted(compareText).flatMap((key) => read.get(gatewayRefs, key) ?? []);
  const policyStatuses = (policies: Policies<unknown>): Collection<AncestorStatus> =>
    derive(`${policies.all.name}Status`, policies.all, (policy, read) =>
      ancestorStatus(sortedGatewayRefs(read, policyAncestors.ancestorsOf(read, policy)), (gateway) => {
        // A conflict on one target is reported only for the Gateways that use that target.
        const targets = policy.targets.filter((target) =>
          policyAncestors.gatewaysOf(read, target).includes(keyOf(gateway)),
        );
        return policyConditions(table, policies, read, { ...policy, targets });
      }),
    );

  return {
    BackendTLSPolicy: policyStatuses(tlsPolicies),
    XBackendTrafficPolicy: policyStatuses(xBackendTraffic),
    XTelemetryPolicy: policyStatuses(telemetry),
    // An XBackend that cannot be used affects no Gateway. The routes that name it say what is wrong with it.
    XBackend: derive("xBackendStatus", xBackends, ({ metadata, value, unresolved }, read) =>
      ancestorStatus(sortedGatewayRefs(read, policyAncestors.gatewaysOf(read, refTo("XBackend", metadata))), () => [
        trueUnless(metadata, "Accepted", value instanceof Problem ? value : undefined, "The backend is in use."),
        resolvedRefs(metadata, combine(unresolved)),
      ]),
    ),
  };
}
