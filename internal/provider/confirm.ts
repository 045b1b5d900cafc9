// Checks Postern's cached view of a Gateway against the API server, before any of the Gateway's generated objects is
// deleted. Watches keep no order among themselves: a Gateway's Service can be seen before the Gateway, and would then
// look like a leftover. A deletion cannot be taken back, so it waits until a fresh read agrees with the cache.
import { ignoreNotFound } from "../kube/api-error.ts";
import type { KubeClient } from "../kube/client.ts";
import type { KubeObject } from "../kube/object.ts";
import { keyOf, type NamespacedName } from "../object/ref.ts";
import { KINDS } from "../table/kinds.ts";
import type { Gateway, GatewayClass } from "../table/resources.ts";
import type { Provider } from "./provider.ts";
import type { SourceHealth } from "./source.ts";

/**
 * Rejects unless every watch works, and the provider has the Gateway, its class and their ProxyConfigs as the API
 * server has them now. `operatorNamespace` is Postern's own, whose ProxyConfigs may apply to any Gateway. The
 * `provider` is the cache that the watches fill, and its `table` has only what the translator uses.
 */
export async function confirmView(
  client: KubeClient,
  provider: Provider,
  health: SourceHealth,
  { namespace, name }: NamespacedName,
  operatorNamespace: string,
): Promise<void> {
  // A kind is stale while its watch is failing.
  const [stale] = health.stale;
  if (stale) throw new Error(`nothing is deleted while the kind ${stale.kind} is stale`);

  const gateway = await fetchUnchanged(client, provider, "Gateway", { namespace, name });
  const className = (gateway?.spec as Gateway["spec"] | undefined)?.gatewayClassName;
  if (!className) return;
  const gatewayClass = await fetchUnchanged(client, provider, "GatewayClass", { name: className });
  const isServed = provider.table.gateways.get(keyOf({ namespace, name })) !== undefined;
  if (!isServed) return;

  const configNamespaces = new Set([namespace, operatorNamespace]);
  const parametersRef = (gatewayClass?.spec as GatewayClass["spec"] | undefined)?.parametersRef;
  if (parametersRef?.namespace && provider.table.proxyConfigs.get(keyOf(parametersRef))) {
    configNamespaces.add(parametersRef.namespace);
  }
  for (const configNamespace of configNamespaces) await confirmProxyConfigs(client, provider, configNamespace);
}

/**
 * Reads an object from the API server, and rejects if the provider has another generation. Undefined if neither has it.
 */
async function fetchUnchanged(
  client: KubeClient,
  provider: Provider,
  kind: "Gateway" | "GatewayClass",
  metadata: KubeObject["metadata"],
): Promise<KubeObject | undefined> {
  const key = keyOf(metadata);
  const cached = provider.stored(kind).get(key);
  const apiVersion = cached?.apiVersion ?? `${KINDS[kind].group}/v1`;
  const live = await client.get(KINDS[kind], { apiVersion, metadata });
  if (live?.metadata.generation !== cached?.metadata.generation) throw new Error(`${kind} ${key} has just changed`);
  return live;
}

/** Rejects unless the table has exactly the ProxyConfigs that the API server has in a namespace. */
async function confirmProxyConfigs(client: KubeClient, { table }: Provider, namespace: string): Promise<void> {
  const specVersion = ({ metadata: { uid, generation } }: KubeObject): string => `${uid} ${generation}`;
  const resource = { ...KINDS.ProxyConfig, namespace, metadataOnly: true };
  const listed = await client.listAll(resource, `${resource.group}/${resource.versions[0]}`).catch(ignoreNotFound);
  const live = new Set(listed?.map(specVersion));
  const cached = Array.from(table.proxyConfigs.entries(), ([, config]) => config)
    .filter(({ metadata }) => metadata.namespace === namespace)
    .map(specVersion);
  if (cached.length !== live.size || !cached.every((version) => live.has(version)))
    throw new Error(`a ProxyConfig in ${namespace} has just changed`);
}
