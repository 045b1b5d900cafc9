// Lists the requests that `postern proxy` makes of a running Envoy's admin interface. They only read, and Postern makes
// no others on a user's behalf. A proxy pod passes on exactly these (encode/pod-resources.ts).

/** The path of the admin interface for each thing that a user can ask for. */
export const DUMP_PATHS = { config: "/config_dump", endpoints: "/clusters?format=json" } as const;

export type DumpKind = keyof typeof DUMP_PATHS;

/** Whether a word that a user typed is one of the `DUMP_PATHS`. */
export function isDumpKind(text: string): text is DumpKind {
  return Object.hasOwn(DUMP_PATHS, text);
}

/**
 * The header that authorizes a dump from a pod. Its value is the same secret that authorizes the pod's preStop drain
 * (encode/drain.ts). A dump needs a header of its own, because that secret in `DRAIN_HEADER` would start a drain.
 */
export const DUMP_HEADER = "x-postern-dump";
