// Works out the ancestors of the Gateway API's own policies: the Gateways that each policy affects. A policy's status
// can list only so many, and the spec forbids serving the policy on any other. On such a Gateway, the backends that the
// policy covers get no traffic.
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { type GatewayBackend, objectTitles } from "../../ir/backend.ts";
import { keyIn } from "../../ir/keys.ts";
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { keyOf, type NamespacedName, type ObjectRef, refTo, titleOf } from "../../object/ref.ts";
import { MAX_POLICY_ANCESTORS, oldestFirst } from "../../table/resources.ts";
import type { Table } from "../../table/table.ts";
import type { Policies, Policy } from "./policies.ts";

/** A Gateway's use of a Service or an XBackend. */
interface BackendUse {
  /** The key of the Gateway. */
  readonly gateway: string;
  /** The title of the Service or XBackend, such as "Service default/web". */
  readonly object: string;
}

/** A backend that a Gateway may not use, since the status of a policy on that backend has no room for the Gateway. */
export interface Exclusion extends BackendUse {
  readonly kind: "BackendTLSPolicy" | "XBackendTrafficPolicy";
  readonly policy: NamespacedName;
  /** The port that the policy names, if it names one. */
  readonly section?: string;
}

/**
 * Answers which Gateways a policy affects, from the backends that each Gateway uses. Its collections update
 * incrementally: `derive` is a cached map, `expand` flattens lists into a keyed collection, and an `Index` groups one
 * by a second key (see collection/collection.ts).
 */
export class PolicyAncestors {
  /** The exclusions, by Gateway. */
  readonly exclusions: Index<Exclusion>;
  /** The exclusions, by Gateway and backend object. */
  readonly #exclusionsByUse: Index<Exclusion>;
  /** The uses, by the title of the Service or XBackend. */
  readonly #uses: Index<BackendUse>;

  constructor(
    private readonly table: Table,
    backends: Collection<GatewayBackend>,
    policiesByKind: Readonly<Record<Exclusion["kind"], Policies<unknown>>>,
  ) {
    const uses = expand(
      "backendUses",
      [backends],
      ({ gateway, target }) => objectTitles(target).map((object) => ({ gateway, object })),
      ({ gateway, object }) => keyIn(gateway, object),
    );
    this.#uses = new Index(uses, ({ object }) => object);

    const excludedBy = (kind: Exclusion["kind"]): Collection<Exclusion[]> =>
      derive(`${kind}Exclusions`, policiesByKind[kind].all, (policy, read) =>
        this.#findExclusions(read, kind, policiesByKind[kind], policy),
      );
    const exclusions = expand(
      "exclusions",
      [excludedBy("BackendTLSPolicy"), excludedBy("XBackendTrafficPolicy")],
      (list) => list,
      ({ gateway, object, section = "", kind }) => keyIn(gateway, object, section, kind),
    );
    this.exclusions = new Index(exclusions, ({ gateway }) => gateway);
    this.#exclusionsByUse = new Index(exclusions, ({ gateway, object }) => keyIn(gateway, object));
  }

  /** Returns the keys of the Gateways that use `target`, or the target's own key if it is a Gateway that exists. */
  gatewaysOf(read: Read, target: ObjectRef): string[] {
    if (target.kind === "Gateway") return read.get(this.table.gateways, keyOf(target)) ? [keyOf(target)] : [];
    return read.lookup(this.#uses, titleOf(target)).map(({ gateway }) => gateway);
  }

  /**
   * Returns the Gateways that fit in the policy's status, beside other controllers' entries. The oldest are chosen, so
   * that a new Gateway never displaces one that works.
   */
  ancestorsOf(read: Read, { metadata, targets }: Policy<unknown>): string[] {
    const gateways = [...new Set(targets.flatMap((target) => this.gatewaysOf(read, target)))];
    const room = MAX_POLICY_ANCESTORS - (metadata.otherAncestors ?? 0);
    if (gateways.length <= room) return gateways;
    return gateways
      .flatMap((key) => read.get(this.table.gateways, key)?.metadata ?? [])
      .sort(oldestFirst)
      .slice(0, room)
      .map(keyOf);
  }

  /** Whether the backend must get no traffic, because the status of a policy on it has no room for its Gateway. */
  excludes(read: Read, { gateway, target, tls }: GatewayBackend): boolean {
    // Most Gateways have no exclusion. Returning early then records only this count as a dependency.
    if (read.count(this.exclusions, gateway) === 0) return false;
    return objectTitles(target)
      .flatMap((object) => read.lookup(this.#exclusionsByUse, keyIn(gateway, object)))
      .some(({ kind, section }) => {
        if (kind === "BackendTLSPolicy" && !tls) return false;
        if (section === undefined) return true;
        // The policy names one port. A backend that is not a single Service port counts as covered if it uses TLS.
        return target.type === "service" ? target.portName === section : !!tls;
      });
  }

  /** Lists the Gateways that do not fit in the policy's status, for each target on which the policy wins. */
  #findExclusions(
    read: Read,
    kind: Exclusion["kind"],
    policies: Policies<unknown>,
    policy: Policy<unknown>,
  ): Exclusion[] {
    const listed = this.ancestorsOf(read, policy);
    const targetsInForce = policy.targets.filter(
      (target) => policies.winnerOn(read, target)?.metadata.name === policy.metadata.name,
    );
    return targetsInForce.flatMap((target) => {
      const unlisted = this.gatewaysOf(read, target).filter((gateway) => !listed.includes(gateway));
      const { section } = target;
      return unlisted.map((gateway) => ({
        object: titleOf(target),
        section,
        gateway,
        kind,
        policy: refTo(kind, policy.metadata),
      }));
    });
  }
}

/** The problem that the Gateway's status reports for an exclusion. */
export function exclusionProblem({ object, kind, policy }: Exclusion): Problem {
  return new Problem(
    Field.of(refTo(kind, policy)),
    "TooManyAncestors",
    `The status of ${kind} ${keyOf(policy)} can list only ${MAX_POLICY_ANCESTORS} Gateways, so from this one ${object} gets no traffic that the policy covers. Give this Gateway a Service and a policy of its own.`,
  );
}
