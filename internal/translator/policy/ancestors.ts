// The status of policies and XBackends, which have an entry for each Gateway that they affect.
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import type { GatewayBackend, Target } from "../../ir/backend.ts";
import { keyIn } from "../../ir/gateway.ts";
import type { ANCESTOR_KIND_NAMES } from "../../table/resources.ts";
import type { BackendInputs } from "../backends.ts";
import { combine, Problem, verdict } from "../conditions.ts";
import { titleOf } from "../listeners.ts";
import type { Policies } from "./policies.ts";
import { type AncestorStatus, ancestorStatus, policyConditions } from "./status.ts";

export type AncestorStatuses = Readonly<Record<(typeof ANCESTOR_KIND_NAMES)[number], Collection<AncestorStatus>>>;

export interface AncestorFindings extends BackendInputs {
  readonly telemetry: Policies<unknown>;
  readonly backends: Collection<GatewayBackend>;
}

function objectsIn(target: Target | undefined): string[] {
  if (target?.type === "pool") return target.members.flatMap((member) => objectsIn(member.target));
  return target ? [target.object] : [];
}

export function ancestorStatuses({
  table,
  backends,
  xBackends,
  tlsPolicies,
  trafficPolicies,
  telemetry,
}: AncestorFindings): AncestorStatuses {
  const uses = expand(
    "backendUses",
    [backends],
    ({ gateway, target }) => objectsIn(target).map((object) => ({ gateway, object })),
    ({ gateway, object }) => keyIn(gateway, object),
  );
  const usesByObject = new Index(uses, ({ object }) => object);

  function gatewaysOf(read: Read, object: string): string[] {
    const [kind, key = ""] = object.split(" ");
    if (kind === "Gateway") return read.get(table.gateways, key) ? [key] : [];
    return read.lookup(usesByObject, object).map(({ gateway }) => gateway);
  }

  const statusOf = (policies: Policies<unknown>): Collection<AncestorStatus> =>
    derive(`${policies.all.name}Status`, policies.all, (policy, read) => {
      const reach = policy.targets.map((target) => ({ target, gateways: gatewaysOf(read, target.object) }));
      return ancestorStatus(
        reach.flatMap(({ gateways }) => gateways),
        // Losing one target says nothing of the Gateways that use only the others.
        (gateway) => {
          const targets = reach.filter(({ gateways }) => gateways.includes(gateway)).map(({ target }) => target);
          return policyConditions(table, policies, read, { ...policy, targets });
        },
      );
    });

  return {
    BackendTLSPolicy: statusOf(tlsPolicies),
    XBackendTrafficPolicy: statusOf(trafficPolicies),
    XTelemetryPolicy: statusOf(telemetry),
    // One that cannot be used affects no Gateway. The routes that name it say what is wrong with it.
    XBackend: derive("xBackendStatus", xBackends, ({ metadata, value, unresolved }, read) =>
      ancestorStatus(gatewaysOf(read, titleOf("XBackend", metadata)), () => [
        verdict(metadata, "Accepted", value instanceof Problem ? value : undefined, "The backend is in use."),
        verdict(metadata, "ResolvedRefs", combine(unresolved), "All references are resolved."),
      ]),
    ),
  };
}
