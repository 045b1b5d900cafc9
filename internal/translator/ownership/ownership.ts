// The translator's stage for ownership. It says which namespace may use a hostname on a Gateway that is not `Shared`.
//
//   rules.ts ─► uses.ts ─► first-claim.ts ─► this file ─► routes.ts, listeners.ts, ../ingress/owned-ingress.ts
//
// The files on the right leave out what a namespace may not use, before anything else sees it. So no later stage knows about
// owners. While every Gateway is `Shared`, the collections here are empty.
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { asSources, expand } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { keyIn, keyInGateway } from "../../ir/keys.ts";
import type { ProvidedTable } from "../../table/table.ts";
import { ANY_HOST, coveringHostnames, isWildcard } from "../host/hostnames.ts";
import { type Delegation, delegationsIn } from "./delegations.ts";
import { type Claim, type ClaimMemory, type FirstClaims, firstClaims, keyOfClaim } from "./first-claim.ts";
import { listingOf, type OwnershipRules } from "./rules.ts";
import { type Use, type UseInputs, type User, userCollections } from "./uses.ts";

/** A delegation on one hostname, by a namespace that may or may not own it. */
interface HostDelegation extends Delegation {
  readonly use: Use;
}

export class Ownership {
  readonly claims: FirstClaims;
  readonly #table: ProvidedTable;
  readonly #rules: Collection<OwnershipRules>;
  /** By Gateway, hostname and the namespace that is delegated to. */
  readonly #delegations: Index<HostDelegation>;

  constructor(inputs: UseInputs, memory: ClaimMemory) {
    this.#table = inputs.table;
    this.#rules = inputs.rules;
    const users = userCollections(inputs);
    const claimsByKind = users.map((ofKind) =>
      derive(`${ofKind.name}Claimed`, ofKind, (user, read) => this.#claimsOf(read, user)),
    );
    const claims = expand("objectClaims", asSources(claimsByKind), (ofUser) => ofUser, keyOfClaim);
    this.claims = firstClaims(claims, inputs.table.configMaps, memory, inputs.rules);
    const delegations = expand("delegations", users, delegationsOf, ({ use, namespace, prefix }) =>
      keyIn(keyInGateway(use), use.claimant, namespace, prefix),
    );
    this.#delegations = new Index(delegations, ({ use, namespace }) => keyIn(keyInGateway(use), namespace));
  }

  /** Whether there is anything that the namespace may not use on the Gateway. */
  restricts(read: Read, gateway: string, namespace: string): boolean {
    const rules = read.get(this.#rules, gateway);
    return !!rules && rules.namespace !== namespace;
  }

  /** Says why the claimant may not use a hostname or a port, with the remedy, and without naming who may. */
  obstacle(read: Read, use: Use): string | undefined {
    const { gateway, name, isPort, claimant } = use;
    const rules = read.get(this.#rules, gateway);
    if (!rules || rules.namespace === claimant) return undefined;
    if (isPort) {
      const holder = read.get(this.claims.holders, keyInGateway(use)) ?? claimant;
      if (holder === claimant) return undefined;
      return `Its port on Gateway ${gateway} belongs to another namespace, or is used for another protocol. Choose another.`;
    }

    const listing = listingOf(this.#table, read, rules, name, claimant);
    const holder = listing === "claimable" ? read.get(this.claims.holders, keyInGateway(use)) : undefined;
    if (listing === "own" || holder === claimant) return undefined;
    if (name === ANY_HOST)
      return `Hostnames have owners on Gateway ${gateway}, and with no hostname it would take them all. Give it the hostnames that it serves.`;
    if (listing === "unlisted")
      return `Gateway ${gateway} does not give ${name} to this namespace. Ask its owner to list it in hostnames.owners of the ProxyConfig.`;
    if (listing === "coversForeign" || (listing === "claimable" && isWildcard(name) && !holder))
      return `${name} covers a hostname that belongs to another namespace on Gateway ${gateway}. Use narrower hostnames.`;
    const alternative = use.isListener ? "" : ", or ask its owner to delegate a path";
    return `${name} belongs to another namespace on Gateway ${gateway}. Use another hostname${alternative}.`;
  }

  /** Returns the path prefixes that the hostname's owners have delegated to the claimant. */
  delegatedPaths(read: Read, { gateway, name, isPort, claimant }: Use): string[] {
    const prefixes = (isPort ? [] : coveringHostnames(name))
      .flatMap((hostname) => read.lookup(this.#delegations, keyIn(gateway, hostname, claimant)))
      .filter(({ use }) => !this.obstacle(read, use))
      .map(({ prefix }) => prefix);
    return [...new Set(prefixes)].sort();
  }

  /** Ports go to their first user under Listed too, since the list has only hostnames. */
  #claimsOf(read: Read, { metadata, uses }: User): Claim[] {
    return uses.flatMap(({ gateway, name, isPort, claimant }) => {
      const rules = read.get(this.#rules, gateway) as OwnershipRules;
      const isClaim = isPort || listingOf(this.#table, read, rules, name, claimant) === "claimable";
      return isClaim ? { gateway, gatewayNamespace: rules.namespace, name, claimant, since: metadata.createdAt } : [];
    });
  }
}

function delegationsOf({ metadata, uses }: User): HostDelegation[] {
  return delegationsIn(metadata.delegations).flatMap((delegation) => uses.map((use) => ({ ...delegation, use })));
}
