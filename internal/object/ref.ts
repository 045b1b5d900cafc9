// Says which Kubernetes object is meant, as data. The strings made here are for printing and for the keys of
// collections. Code that needs a kind, a namespace or a name is handed an `ObjectRef`. It takes a string apart only
// where that arrives from a user, or from another process or thread.

export interface NamespacedName {
  /** Empty for a cluster-scoped object. */
  readonly namespace: string;
  readonly name: string;
}

/** One object, or one section of it. */
export interface ObjectRef extends NamespacedName {
  readonly kind: string;
  /** The name of a listener, a rule or a Service's port. Left out for the whole object. */
  readonly section?: string;
}

/**
 * The kinds of object that routes are made from. An Ingress may become several routes: the first has its name, and the
 * others add `@` and a suffix.
 */
export const ROUTE_KIND_NAMES = ["HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute", "Ingress"] as const;

export type RouteKindName = (typeof ROUTE_KIND_NAMES)[number];

/** Returns a reference to a whole object. */
export function refTo(kind: string, { namespace, name }: NamespacedName): ObjectRef {
  return { kind, namespace, name };
}

/** The object that a section belongs to. */
export function wholeObject(ref: ObjectRef): ObjectRef {
  return refTo(ref.kind, ref);
}

/** Whether both refer to one object, whichever sections they name. */
export function isSameObject(a: ObjectRef, b: ObjectRef): boolean {
  return a.name === b.name && a.namespace === b.namespace && a.kind === b.kind;
}

export function isRoute<Ref extends { readonly kind: string }>(
  ref: Ref,
): ref is Ref & { readonly kind: RouteKindName } {
  return (ROUTE_KIND_NAMES as readonly string[]).includes(ref.kind);
}

/** An object's key in the collection of its kind: "namespace/name", or the name alone if it is cluster-scoped. */
export function keyOf({ namespace, name }: { readonly namespace?: string; readonly name: string }): string {
  // Keys are kept, and `join` makes a flat string, where a template would make a larger tree of its parts.
  return namespace ? [namespace, name].join("/") : name;
}

/** An object as people read it, such as "Service default/web". It is also its key among objects of several kinds. */
export function titleOf(ref: Pick<ObjectRef, "kind" | "name"> & { readonly namespace?: string }): string {
  return [ref.kind, keyOf(ref)].join(" ");
}
