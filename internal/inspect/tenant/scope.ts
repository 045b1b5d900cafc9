// Decides what a tenant may see. A tenant is someone with rights in just one namespace. Besides that namespace's objects,
// it sees the Gateways and ListenerSets that those objects name and that allow the namespace, and of their listeners only
// the ones that allow it too. Every answer for a tenant is built from what is listed here.
import type { Collection } from "../../collection/collection.ts";
import { UNTRACKED_READ } from "../../collection/untracked-read.ts";
import { nameOf, type Origin } from "../../ir/http.ts";
import { keyIn } from "../../ir/keys.ts";
import { keyOf, type ObjectRef, refTo, ROUTE_KIND_NAMES, titleOf } from "../../object/ref.ts";
import type { Gateway, ListenerSet, ObjectMeta, Resource } from "../../table/resources.ts";
import { routesByKind, type Table } from "../../table/table.ts";
import { allowsNamespace } from "../../translator/gateway/allowed-namespaces.ts";
import { ANY_HOST } from "../../translator/host/hostnames.ts";
import { type Reference, resolveReference } from "../rollout/gateways.ts";
import { mergedIngresses, writtenHostnames } from "./merged-ingresses.ts";

interface RouteSpec {
  readonly parentRefs?: readonly Reference[];
  readonly hostnames?: readonly string[];
}

type AllowedNamespaces = Parameters<typeof allowsNamespace>[2];

export class Scope {
  /** The hostnames of the namespace's routes and of the listeners that it sees. */
  readonly hostnames = new Set([ANY_HOST]);
  /** The keys of the namespace's Ingresses that another namespace's have added to (merged-ingresses.ts). */
  readonly mergedIngresses = new Set<string>();
  /** The titles of the Gateways and ListenerSets that it sees. */
  readonly #parents = new Set<string>();
  readonly #parentNamespaces = new Set<string>();
  readonly #listeners = new Set<string>();
  /** One of those listeners for each Gateway and port. */
  readonly #listenersByPort = new Map<string, Origin>();

  /** With several tables, as for the two sides of a diff, it sees what it would in any of them. */
  constructor(
    readonly namespace: string,
    ...tables: readonly Table[]
  ) {
    for (const table of tables) {
      for (const gateway of this.ownIn(table.gateways)) this.#add(table, "Gateway", gateway);
      for (const set of this.ownIn(table.listenerSets)) this.#addListenerSet(table, set);
      const ingresses = this.ownIn(table.ingresses);
      for (const hostname of writtenHostnames(ingresses)) this.hostnames.add(hostname);
      for (const key of mergedIngresses(table, ingresses)) this.mergedIngresses.add(key);
      for (const kind of ROUTE_KIND_NAMES) {
        for (const { metadata, spec } of this.ownIn<Resource<RouteSpec>>(routesByKind(table)[kind])) {
          if (kind !== "Ingress") for (const hostname of spec.hostnames ?? []) this.hostnames.add(hostname);
          for (const ref of spec.parentRefs ?? []) this.#addIfAllowing(table, resolveReference(metadata, ref));
        }
      }
    }
  }

  owns({ namespace }: { readonly namespace: string }): boolean {
    return namespace === this.namespace;
  }

  /** `key` is as in "namespace/name". */
  ownsKey(key: string): boolean {
    return key.startsWith(`${this.namespace}/`);
  }

  /** Returns the namespace's objects in a collection that is keyed by "namespace/name". */
  ownIn<T>(collection: Collection<T>): T[] {
    const own: T[] = [];
    for (const [key, value] of collection.entries()) if (this.ownsKey(key)) own.push(value);
    return own;
  }

  /** Whether the object was made from one of `mergedIngresses`. */
  isMerged({ source }: ObjectMeta): boolean {
    return !!source && this.mergedIngresses.has(keyOf(source));
  }

  seesParent(kind: string, key: string): boolean {
    return this.ownsKey(key) || this.#parents.has(`${kind} ${key}`);
  }

  seesListener(origin: Origin): boolean {
    return this.#listeners.has(nameOf(origin));
  }

  listenerOn(gateway: string, port: number): Origin | undefined {
    return this.#listenersByPort.get(keyIn(gateway, `${port}`));
  }

  /** Whether the namespace is the tenant's own, or that of a Gateway or ListenerSet that it sees. */
  reliesOn(namespace: string): boolean {
    return namespace === this.namespace || this.#parentNamespaces.has(namespace);
  }

  /** Whether a Gateway is the tenant's or allows it, even if none of its objects names that Gateway now. */
  mayUse(table: Table, key: string): boolean {
    const gateway = table.gateways.get(key);
    return !!gateway && (this.#takesSets(table, gateway) || this.#allowingListeners(table, gateway).length > 0);
  }

  #addIfAllowing(table: Table, parent: ObjectRef): void {
    const gateway = parent.kind === "Gateway" ? table.gateways.get(keyOf(parent)) : undefined;
    const set = parent.kind === "ListenerSet" ? table.listenerSets.get(keyOf(parent)) : undefined;
    if (gateway && this.mayUse(table, keyOf(parent))) this.#add(table, "Gateway", gateway);
    if (set && this.#allowingListeners(table, set).length > 0) this.#addListenerSet(table, set);
  }

  #addListenerSet(table: Table, set: ListenerSet): void {
    this.#add(table, "ListenerSet", set);
    const gateway = table.gateways.get(keyOf(resolveReference(set.metadata, set.spec.parentRef)));
    // A ListenerSet that was made from an Ingress needs no permission.
    if (gateway && (set.metadata.source || this.#takesSets(table, gateway, set.metadata.namespace)))
      this.#add(table, "Gateway", gateway);
  }

  #add(table: Table, kind: string, parent: Gateway | ListenerSet): void {
    const ref = refTo(kind, parent.metadata);
    this.#parents.add(titleOf(ref));
    this.#parentNamespaces.add(ref.namespace);
    const gateway = "parentRef" in parent.spec ? resolveReference(ref, parent.spec.parentRef) : ref;
    for (const { name, hostname, port } of this.#allowingListeners(table, parent)) {
      const origin = { ...ref, section: name };
      this.#listeners.add(nameOf(origin));
      this.#listenersByPort.set(keyIn(keyOf(gateway), `${port}`), origin);
      this.hostnames.add(hostname ?? ANY_HOST);
    }
  }

  #allowingListeners(table: Table, { metadata, spec }: Gateway | ListenerSet): Gateway["spec"]["listeners"] {
    return spec.listeners.filter(
      ({ allowedRoutes }) => this.owns(metadata) || allows(table, allowedRoutes.namespaces, metadata, this.namespace),
    );
  }

  #takesSets(table: Table, { metadata, spec }: Gateway, namespace = this.namespace): boolean {
    return allows(table, spec.allowedListeners?.namespaces, metadata, namespace);
  }
}

function allows(
  table: Table,
  allowed: AllowedNamespaces | undefined,
  parent: { readonly namespace: string },
  namespace: string,
): boolean {
  return !!allowed && allowsNamespace(table, UNTRACKED_READ, allowed, parent.namespace, namespace);
}
