import type { KubeClient } from "../kube/client.ts";
import type { KubeObject } from "../kube/object.ts";
import type { Gateway } from "../table/resources.ts";
import { KINDS } from "./kinds.ts";
import type { Provider } from "./provider.ts";
import type { SourceHealth } from "./source.ts";

/**
 * Fails unless every watch works and the Gateway and its class are as the API server has them now. Watches keep no
 * order among themselves, so a Gateway's Service can be seen before the Gateway, and would look like a leftover.
 */
export async function confirmView(
  client: KubeClient,
  provider: Provider,
  health: SourceHealth,
  key: string,
): Promise<void> {
  const [stale] = health.stale;
  if (stale) throw new Error(`nothing is deleted while the kind ${stale.kind} is stale`);

  async function fetchAndCompare(
    kind: "Gateway" | "GatewayClass",
    metadata: KubeObject["metadata"],
    storedKey: string,
  ): Promise<KubeObject | undefined> {
    const known = provider.stored(kind).get(storedKey);
    const live = await client.get(KINDS[kind], {
      apiVersion: known?.apiVersion ?? `${KINDS[kind].group}/v1`,
      metadata,
    });
    if (live?.metadata.generation !== known?.metadata.generation)
      throw new Error(`${kind} ${storedKey} has just changed`);
    return live;
  }

  const [namespace, name = ""] = key.split("/");
  const gateway = (await fetchAndCompare("Gateway", { namespace, name }, key)) as Pick<Gateway, "spec"> | undefined;
  const className = gateway?.spec.gatewayClassName;
  if (className) await fetchAndCompare("GatewayClass", { name: className }, className);
}
