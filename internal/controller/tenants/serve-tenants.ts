// Opens the port on which tenants ask about their own namespace, and connects its endpoints to the control plane and to
// the API server. admin/tenant/protocol.ts says how a command gets there.
import { hostname } from "node:os";
import { memoize } from "es-toolkit";
import type { Observable } from "rxjs";
import { AdminError } from "../../admin/api-server.ts";
import { asBadRequest, type EndpointSources, requireSynced, servedInputs } from "../../admin/endpoints.ts";
import { tenantEndpoints } from "../../admin/tenant/endpoints.ts";
import { createTenantServer, type TenantRequest } from "../../admin/tenant/server.ts";
import { Turns } from "../../admin/tenant/turns.ts";
import { BadQuestion } from "../../inspect/explain/request.ts";
import type { Version } from "../../inspect/rollout/rollout.ts";
import { parseReceivedTitle, versionOf } from "../../inspect/rollout/targets.ts";
import { healthForTenant } from "../../inspect/tenant/proxies.ts";
import { ignoreNotFound } from "../../kube/api-error.ts";
import type { KubeClient } from "../../kube/client.ts";
import { apiVersionsOf } from "../../kube/object.ts";
import { KINDS } from "../../table/kinds.ts";
import type { Trust } from "../../xds/security/authority.ts";
import type { ControlPlane } from "../control-plane.ts";
import { listenForHttp } from "../listen.ts";
import type { ServeOptions } from "../options.ts";
import { runDiff } from "./diffs.ts";
import { Peers } from "./peers.ts";
import { ViewTokens } from "./view-tokens.ts";

interface Cluster {
  readonly client: KubeClient;
  /** The port has the certificate of xDS, which is for `serverName`. */
  readonly trusts: Observable<Trust>;
  readonly serverName: string;
}

/** Resolves once the port is open. */
export async function serveTenants(
  port: number,
  { namespace: ownNamespace, watchNamespaces, healthAddress }: ServeOptions,
  { log, onStop }: ControlPlane,
  sources: EndpointSources,
  { client, trusts, serverName }: Cluster,
): Promise<void> {
  const { snapshot, health } = sources;
  let trust: Trust | undefined;
  const tokens = new ViewTokens(client, () => trust?.signingKey);
  const peers = new Peers(client, ownNamespace, () => ({ ca: trust?.bundle, servername: serverName }));
  const endpointsFor = memoize((namespace: string) => tenantEndpoints(sources, namespace));
  // Diffs have turns of their own, since they take seconds, and on another core.
  const [questions, diffs] = [new Turns(), new Turns()];

  async function writeToken(namespace: string): Promise<void> {
    requireSynced(healthForTenant(health()));
    const isWatched = !watchNamespaces?.length || watchNamespaces.includes(namespace);
    // Postern's own namespace is no tenant's: a diff there could try out the operator's settings on everyone. The answer
    // is the same for every namespace, since whoever asks may have no rights.
    if (isWatched && namespace !== ownNamespace && snapshot.table.namespaces.get(namespace))
      await tokens.write(namespace).catch((err: unknown) => log.warn({ namespace, err }, "cannot write a ViewToken"));
  }

  async function answer(request: TenantRequest): Promise<unknown> {
    const { namespace, endpoint, query, replica, signal } = request;
    if (replica && replica !== hostname()) return peers.ask(replica, request);
    if (endpoint === "replicas") return peers.list();
    if (endpoint === "version") return asBadRequest(() => readVersion(client, namespace, query.get("object") ?? ""));
    if (endpoint === "diff") {
      requireSynced(healthForTenant(health()));
      return diffs.take(namespace, signal, () => runDiff(request, () => servedInputs(snapshot, false), log));
    }
    const endpoints = endpointsFor(namespace);
    if (!Object.hasOwn(endpoints, endpoint)) throw new AdminError(404, `a tenant cannot ask for ${endpoint}`);
    return questions.take(namespace, signal, () => endpoints[endpoint]?.(query));
  }

  const isValidToken = (namespace: string, token: string): boolean => tokens.isValid(namespace, token);
  const server = createTenantServer({ isValidToken, writeToken, answer }, log);
  const renewals = trusts.subscribe((newTrust) => {
    trust = newTrust;
    server.setSecureContext({ ...newTrust.serving, minVersion: "TLSv1.3" });
  });
  onStop(() => {
    renewals.unsubscribe();
    server.close().closeAllConnections();
  });
  await listenForHttp(server, port, healthAddress, "--tenant-port");
}

/**
 * Reads an object's current version for `postern wait`, since the role `view` need not include its kind. It lists by name,
 * as Postern has no right to `get`.
 */
async function readVersion(client: KubeClient, namespace: string, title: string): Promise<{ version?: Version }> {
  const target = parseReceivedTitle(title);
  if (target.namespace !== namespace) throw new BadQuestion(`you can wait only for objects of namespace ${namespace}`);
  if (!/^[-.a-z0-9]+$/.test(target.name)) return {};
  const resource = { ...KINDS[target.kind], namespace, fieldSelector: `metadata.name=${target.name}` };
  // Older CRDs serve a kind only at an older version.
  for (const apiVersion of apiVersionsOf(resource)) {
    const objects = await client.listAll(resource, apiVersion).catch(ignoreNotFound);
    if (objects) return { version: versionOf(target, objects[0]) };
  }
  return {};
}
