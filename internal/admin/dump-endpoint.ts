// The admin API's /api/dump, which `postern proxy --admin` calls. It passes on the configuration or the endpoints of an
// Envoy that this Postern runs as a child process, with secrets redacted.
import { redactedDump } from "../xds/dump/redact.ts";
import { type DumpKind, isDumpKind } from "../xds/dump/requests.ts";
import { AdminError, type Endpoints } from "./api-server.ts";

/** Returns the Envoys that are running, by their Gateway's key. */
export type LocalEnvoys = () => ReadonlyMap<string, { dump(kind: DumpKind): Promise<string> }>;

/**
 * Returns the handler. Its query has `gateway`, as NAMESPACE/NAME, and `kind`: "config" for Envoy's `/config_dump`, or
 * "endpoints" for its `/clusters`.
 */
export function dumpEndpoint(localEnvoys: LocalEnvoys | undefined): Endpoints[string] {
  return async (query) => {
    const gateway = query.get("gateway") ?? "";
    const kind = query.get("kind") ?? "";
    if (!isDumpKind(kind)) throw new AdminError(400, "the kind must be config or endpoints");
    if (!localEnvoys)
      throw new AdminError(404, "This Postern runs no Envoy as a process. For proxies in pods, leave out --admin.");
    const envoys = localEnvoys();
    const envoy = envoys.get(gateway);
    if (envoy) return redactedDump(await envoy.dump(kind));
    const others = [...envoys.keys()].sort().join(", ") || "none";
    throw new AdminError(404, `No Envoy is running for Gateway ${gateway}. Those that have one: ${others}.`);
  };
}
