// The options that several one-off commands share, such as `check`, `diff` and `status`. cmd/postern fills them in
// from the flags of the same names.
import type { RepositoryOptions } from "../provider/files/repository/repository.ts";

/** Which manifest files to read, and what to assume where they leave something out. */
export interface ManifestOptions extends RepositoryOptions {
  /** Takes each Secret that is named but missing to be there, and valid. */
  readonly assumeSecrets?: boolean;
}

/** How a command finds a running Postern. */
export interface ReplicaOptions {
  /** The kubeconfig's context. */
  readonly context?: string;
  /** The namespace of the controller's pods. */
  readonly posternNamespace: string;
  /** The namespace to ask about, for a user who may not port-forward to those pods. The default is the context's. */
  readonly namespace?: string;
  /** The admin port of a Postern on this machine. If it is set, no cluster is asked. */
  readonly admin?: number;
}
