// The two types that all of Postern's Kubernetes client code works with: an object as the API server sends it, and the
// description of where the server keeps a kind.

/** A Kubernetes object of any kind, as it is on the wire. Callers cast `spec` and `status` to their kind's types. */
export interface KubeObject {
  readonly apiVersion?: string;
  readonly kind?: string;
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly uid?: string;
    readonly resourceVersion?: string;
    readonly generation?: number;
    readonly creationTimestamp?: string;
    readonly deletionTimestamp?: string;
    readonly labels?: Readonly<Record<string, string>>;
    readonly annotations?: Readonly<Record<string, string>>;
    readonly finalizers?: readonly string[];
    readonly ownerReferences?: readonly OwnerReference[];
    /** Left out of what a reflector emits. */
    readonly managedFields?: readonly { readonly manager: string; readonly fieldsV1?: unknown }[];
  };
  readonly spec?: unknown;
  readonly status?: unknown;
}

/** One entry of `metadata.ownerReferences`. */
interface OwnerReference {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly uid: string;
  readonly controller?: boolean;
}

/** Where the API server keeps a kind, and how much of it to ask for. */
export interface ApiResource {
  /** Empty for the core group. */
  readonly group: string;
  /** The versions that the reader understands, the preferred one first. */
  readonly versions: readonly string[];
  readonly kind: string;
  readonly plural: string;
  readonly namespaced: boolean;
  /** Read only this namespace. */
  readonly namespace?: string;
  readonly fieldSelector?: string;
  readonly labelSelector?: string;
  /** Ask for each object's metadata alone. */
  readonly metadataOnly?: boolean;
}

/** All Pods. Add a `namespace` or a selector to read fewer. */
export const PODS: ApiResource = { group: "", versions: ["v1"], kind: "Pod", plural: "pods", namespaced: true };

/** The `apiVersion` of each of a resource's versions, such as "apps/v1", the preferred one first. */
export function apiVersionsOf({ group, versions }: ApiResource): string[] {
  return versions.map((version) => (group ? `${group}/${version}` : version));
}
