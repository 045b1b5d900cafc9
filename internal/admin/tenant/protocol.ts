// What the commands and the controller agree on, for tenants: people with rights in just one namespace. A command reads
// that namespace's ViewToken with the user's own credentials, so Kubernetes' RBAC decides who gets it. The command then
// sends the token through the API server's proxy to Postern's Service. The API server takes the user's credentials off
// such a request, so Postern never has them.
import type { ApiResource, KubeObject } from "../../kube/object.ts";

export const VIEW_TOKENS: ApiResource = {
  group: "postern.dev",
  versions: ["v1alpha1"],
  kind: "ViewToken",
  plural: "viewtokens",
  namespaced: true,
};

export interface ViewToken extends KubeObject {
  readonly token?: string;
}

/** Identifies the one ViewToken of a namespace. */
export function viewTokenIn(namespace: string): ViewToken {
  return { apiVersion: "postern.dev/v1alpha1", metadata: { namespace, name: "postern" } };
}

/** The name of the port, on the controller's pods and on its Service. */
export const TENANT_PORT_NAME = "tenants";

export const TOKEN_HEADER = "x-postern-token";

/** Names the pod that is to answer. The Service picks any, and that one passes the request on. */
export const REPLICA_HEADER = "x-postern-replica";

/** The status for a token that is not valid, or no longer. A 401 or a 403 would pass for the API server's own. */
export const TOKEN_REFUSED = 410;

/** One entry in the answer of the `replicas` endpoint. */
export interface ReplicaEntry {
  readonly name: string;
  /** Set if its pod does not run. */
  readonly isStuck?: boolean;
}

/** The body of a request to the `diff` endpoint. */
export interface DiffRequest {
  /** The path and the text of each manifest file. */
  readonly files: readonly (readonly [path: string, text: string])[];
  readonly assumeSecrets?: boolean;
}

export const MAX_DIFF_BYTES = 4 * 2 ** 20;
