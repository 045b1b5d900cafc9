// The interface of a backend kind: a kind of object that a backendRef may name, such as a Service. Each kind has a file in
// this folder, and a line in the list in ../backends.ts, which does the work that is the same for all kinds.
import type { Collection } from "../../../collection/collection.ts";
import type { Read } from "../../../collection/derive.ts";
import type { Backend, BackendTls } from "../../../ir/backend.ts";
import type { Field } from "../../../object/field.ts";
import { Problem } from "../../../object/problem.ts";
import { type ObjectRef, titleOf } from "../../../object/ref.ts";
import type { Table } from "../../../table/table.ts";
import type { Policies } from "../../policy/policies.ts";
import type { XBackendTraffic } from "../../policy/xbackend-traffic.ts";
import type { Settings } from "../../settings.ts";
import type { ExternalHosts } from "../external-hosts.ts";
import type { CheckedXBackend } from "../xbackends.ts";

/** One kind of object that a backendRef may name. */
export interface BackendKind {
  readonly group: string;
  readonly kind: string;
  /** The kind as a message offers it, as in "Name a Service". */
  readonly nameWithArticle: string;
  /**
   * Returns the backend, or why the object cannot be one. It must not read endpoints: a route is translated again
   * whenever anything that it got through `read` changes, so pod churn would retranslate routes.
   */
  resolve(inputs: BackendInputs, read: Read, request: BackendRequest): Backend | Problem;
}

/** What the resolution of a backendRef may read. */
export interface BackendInputs {
  readonly table: Table;
  readonly settings: Settings;
  readonly externalHosts: ExternalHosts;
  readonly xBackends: Collection<CheckedXBackend>;
  /** The BackendTLSPolicies, by what they target. */
  readonly tlsPolicies: Policies<BackendTls>;
  /** The XBackendTrafficPolicies, by what they target. */
  readonly xBackendTraffic: Policies<XBackendTraffic>;
}

/** A backendRef to be resolved. If it crosses namespaces, its ReferenceGrant has already been checked. */
export interface BackendRequest {
  /** The object that the backendRef names. */
  readonly ref: ObjectRef;
  readonly port: number | undefined;
  /** What the proxy will speak to the backend, unless the backend asks for another version of HTTP. */
  readonly protocol: Backend["protocol"];
  /** Whether a TrafficPolicy asks for TLS that accepts any certificate. The backend then needs no BackendTLSPolicy. */
  readonly unverifiedTls: boolean;
  /** Whether a TrafficPolicy asks for a Service's cluster IP in place of its endpoints. */
  readonly useClusterIP?: boolean;
  /** The backendRef itself, for problems. */
  readonly field: Field;
}

/** Whether the proxy sends such a backend a route's HTTP requests, and not a stream of bytes or datagrams. */
export function isHttp(protocol: Backend["protocol"]): boolean {
  return protocol === "http1" || protocol === "h2c";
}

/** Says why the named object cannot be used. `clause` follows the object's name, as in "which does not exist." */
export function unusableBackend({ ref, field }: BackendRequest, reason: string, clause: string): Problem {
  return new Problem(field, reason, `${field} names ${titleOf(ref)}, ${clause}`);
}

/** Says that the named object does not exist. */
export function backendNotFound(request: BackendRequest): Problem {
  return unusableBackend(request, "BackendNotFound", "which does not exist. Create it, or correct the name.");
}

/** Says that the named object does not speak the protocol that the request needs. */
export function wrongProtocol(request: BackendRequest): Problem {
  const clause = "whose protocol cannot be spoken from here. Use another backend.";
  return unusableBackend(request, "UnsupportedProtocol", clause);
}
