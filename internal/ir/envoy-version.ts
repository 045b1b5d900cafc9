// Says which version of Envoy Postern supports, so that it can warn of a proxy that runs another.
/**
 * The one minor version of Envoy that Postern's configuration is for. Some of it uses APIs that Envoy marks as work in
 * progress and may change in any release, and an older Envoy ignores the fields that it does not know.
 */
export const SUPPORTED_ENVOY = "1.40";

/** Whether a version that Envoy reports, such as "1.40.2", is a release of the supported minor version. */
export function isSupportedEnvoy(version: string): boolean {
  return `${version}.`.startsWith(`${SUPPORTED_ENVOY}.`);
}

/** An Envoy that has an xDS stream to this Postern, and the version that it gave there. */
export interface ConnectedEnvoy {
  readonly gateway: string;
  /** The id of its xDS node, which in a cluster is the pod's name. */
  readonly proxy: string;
  readonly version: string;
}
