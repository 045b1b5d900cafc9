// Records who holds which hostnames of a Gateway, so that the next leader and the next start decide as this one did
// (translator/ownership/first-claim.ts). The record is in the Gateway's namespace, where no tenant can write. Each holder has a
// ConfigMap of its own, so one with very many hostnames takes no room from another.
import type { Logger } from "pino";
import { Subscription } from "rxjs";
import type { Collection } from "../collection/collection.ts";
import { isEqual } from "../collection/equal.ts";
import type { KubeClient } from "../kube/client.ts";
import type { KubeObject } from "../kube/object.ts";
import { WriteQueue } from "../kube/write-queue.ts";
import { keyOf, type NamespacedName } from "../object/ref.ts";
import { KINDS } from "../table/kinds.ts";
import { CLAIMS_LABEL, type ConfigMap, type StoredClaims } from "../table/resources.ts";
import type { HeldClaim } from "../translator/ownership/first-claim.ts";
import { fingerprint } from "../translator/values/fingerprint.ts";

/** A ConfigMap holds 1 MiB. The names that do not fit are held only in memory. */
const MAX_NAMES_LENGTH = 1_000_000;

/** Lets the claims of one `kubectl apply` go into one write. */
const START_DELAY_MS = 200;

interface WantedConfigMap extends Omit<StoredClaims, "names"> {
  readonly names: Set<string>;
}

/** Keeps the ConfigMaps equal to `held`, until the result is unsubscribed from. */
export function recordClaims(
  held: Collection<HeldClaim>,
  configMaps: Collection<ConfigMap>,
  client: KubeClient,
  log: Logger,
): Subscription {
  const wanted = new Map<string, WantedConfigMap>();

  async function write(key: string, metadata: NamespacedName): Promise<void> {
    if (wanted.get(key)?.names.size === 0) wanted.delete(key);
    const record = wanted.get(key);
    const claims = record && { ...record, names: fitting(record.names) };
    // The table may not show this writer's last write yet. When it does, the key is queued again.
    if (isEqual(claims, configMaps.get(key)?.claims)) return;
    if (claims) await client.apply(KINDS.ConfigMap, configMapOf(claims), "postern");
    else await client.delete(KINDS.ConfigMap, { apiVersion: "v1", metadata });
  }
  const queue = new WriteQueue({
    write,
    startDelayMs: START_DELAY_MS,
    onError: (key, error) => log.warn({ configMap: key, error: String(error) }, "cannot record claims to hostnames"),
  });

  /** Returns the names that are wanted in a claim's ConfigMap, and queues that ConfigMap. */
  function namesBeside({ gateway, gatewayNamespace, claimant: holder }: HeldClaim): Set<string> {
    const metadata = { namespace: gatewayNamespace, name: `postern-claims-${fingerprint(`${gateway} ${holder}`)}` };
    const record = wanted.get(keyOf(metadata)) ?? { configMap: metadata, gateway, holder, names: new Set() };
    wanted.set(keyOf(metadata), record);
    queue.add(metadata);
    return record.names;
  }

  const subscription = new Subscription(() => queue.stop());
  subscription.add(
    held.watch().subscribe((batch) => {
      for (const { previous, value } of batch) {
        if (previous) namesBeside(previous).delete(previous.name);
        if (value) namesBeside(value).add(value.name);
      }
    }),
  );
  subscription.add(
    configMaps.watch().subscribe((batch) => {
      for (const { previous, value } of batch) {
        const claims = value?.claims ?? previous?.claims;
        if (claims) queue.add(claims.configMap);
      }
    }),
  );
  return subscription;
}

function fitting(names: ReadonlySet<string>): string[] {
  let length = 0;
  return [...names].sort().filter((name) => (length += name.length + 1) <= MAX_NAMES_LENGTH);
}

function configMapOf({ configMap, gateway, holder, names }: StoredClaims): KubeObject {
  const data = { gateway, holder, names: `${names.join("\n")}\n` };
  return { apiVersion: "v1", metadata: { ...configMap, labels: { [CLAIMS_LABEL]: "true" } }, data } as KubeObject;
}
