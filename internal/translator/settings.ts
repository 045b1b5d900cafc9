export interface Settings {
  /** Where a Gateway listens unless its `spec.addresses` says otherwise. */
  readonly bindAddress: string;
  /** Whether an ExternalName Service may be a backend. It lets whoever writes one aim the proxy at any host. */
  readonly externalNames: boolean;
}
