// Which Gateways a policy affects. Its status can list only so many, and the spec forbids serving it on any other.
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import type { GatewayBackend, Target } from "../../ir/backend.ts";
import { keyIn } from "../../ir/gateway.ts";
import { keyOf, MAX_POLICY_ANCESTORS, oldestFirst } from "../../table/resources.ts";
import type { Table } from "../../table/table.ts";
import { Problem } from "../conditions.ts";
import type { Policies, Policy } from "./policies.ts";

/** A Gateway's use of a Service or an XBackend. */
export interface Use {
  readonly gateway: string;
  readonly object: string;
}

export interface Exclusion extends Use {
  readonly kind: "BackendTLSPolicy" | "XBackendTrafficPolicy";
  readonly policy: string;
  readonly section?: string;
}

export class Reach {
  /** By Gateway: the backends that it may not use, since their policy's status has no room for it. */
  readonly exclusions: Index<Exclusion>;
  readonly #exclusionsByUse: Index<Exclusion>;
  readonly #uses: Index<Use>;

  constructor(
    private readonly table: Table,
    backends: Collection<GatewayBackend>,
    policiesByKind: Readonly<Record<Exclusion["kind"], Policies<unknown>>>,
  ) {
    const uses = expand(
      "backendUses",
      [backends],
      ({ gateway, target }) => objectsIn(target).map((object) => ({ gateway, object })),
      ({ gateway, object }) => keyIn(gateway, object),
    );
    this.#uses = new Index(uses, ({ object }) => object);

    const excludedBy = (kind: keyof typeof policiesByKind): Collection<Exclusion[]> =>
      derive(`${kind}Exclusions`, policiesByKind[kind].all, (policy, read) => {
        const listed = this.ancestorsOf(read, policy);
        return policy.targets
          .filter((target) => policiesByKind[kind].winnerOn(read, target)?.metadata.name === policy.metadata.name)
          .flatMap((target) =>
            this.gatewaysOf(read, target.object)
              .filter((gateway) => !listed.includes(gateway))
              .map((gateway) => ({ ...target, gateway, kind, policy: keyOf(policy.metadata) })),
          );
      });
    const exclusions = expand(
      "exclusions",
      [excludedBy("BackendTLSPolicy"), excludedBy("XBackendTrafficPolicy")],
      (each) => each,
      ({ gateway, object, section = "", kind }) => keyIn(gateway, object, section, kind),
    );
    this.exclusions = new Index(exclusions, ({ gateway }) => gateway);
    this.#exclusionsByUse = new Index(exclusions, ({ gateway, object }) => keyIn(gateway, object));
  }

  gatewaysOf(read: Read, object: string): string[] {
    const [kind, key = ""] = object.split(" ");
    if (kind === "Gateway") return read.get(this.table.gateways, key) ? [key] : [];
    return read.lookup(this.#uses, object).map(({ gateway }) => gateway);
  }

  /** The Gateways that fit in the policy's status. The oldest do, so that a new one takes nothing from another. */
  ancestorsOf(read: Read, { metadata, targets }: Policy<unknown>): string[] {
    const gateways = [...new Set(targets.flatMap(({ object }) => this.gatewaysOf(read, object)))];
    const room = MAX_POLICY_ANCESTORS - (metadata.otherAncestors ?? 0);
    if (gateways.length <= room) return gateways;
    return gateways
      .flatMap((key) => read.get(this.table.gateways, key)?.metadata ?? [])
      .sort(oldestFirst)
      .slice(0, room)
      .map(keyOf);
  }

  /** Whether a policy that applies to the backend has no room for its Gateway. */
  excludes(read: Read, { gateway, target, tls }: GatewayBackend): boolean {
    // Most Gateways have none, and this is one thing to watch for all their backends.
    if (read.count(this.exclusions, gateway) === 0) return false;
    return objectsIn(target)
      .flatMap((object) => read.lookup(this.#exclusionsByUse, keyIn(gateway, object)))
      .some(({ kind, section }) => {
        const isOnPort = section === undefined || (target.type === "service" ? target.portName === section : !!tls);
        return isOnPort && (kind !== "BackendTLSPolicy" || !!tls);
      });
  }
}

export function exclusionProblem({ object, kind, policy }: Exclusion): Problem {
  return new Problem(
    "TooManyAncestors",
    `The status of ${kind} ${policy} can list only ${MAX_POLICY_ANCESTORS} Gateways, so from this one ${object} gets no traffic that the policy covers. Give this Gateway a Service and a policy of its own.`,
  );
}

function objectsIn(target: Target | undefined): string[] {
  if (target?.type === "pool") return target.members.flatMap((member) => objectsIn(member.target));
  return target ? [target.object] : [];
}
