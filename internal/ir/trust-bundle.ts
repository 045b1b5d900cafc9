// The CAs by which a proxy verifies a backend or a client.
import type { ObjectRef } from "../object/ref.ts";

/**
 * A set of CA certificates. A backend's bundle is named after the objects that it came from, and a bundle for client
 * certificates after its port.
 */
export interface TrustBundle {
  readonly name: string;
  /** One PEM text for each object. They are not joined, so that all bundles that name an object share its text. */
  readonly pems: readonly string[];
  /**
   * For a backend's bundle, the first ConfigMap or Secret that it came from. It is named if a proxy rejects the bundle.
   */
  readonly source?: ObjectRef;
}
