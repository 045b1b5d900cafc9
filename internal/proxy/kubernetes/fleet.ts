// The part of the pipeline that concerns proxies in pods. From the generated objects and pods that are in the cluster,
// it derives a report on each Gateway for the translator. From the translated Gateways, it derives the objects that
// each should have, for the reconciler. It runs on every controller replica, and writes nothing.
//
// Collections here are keyed by the Gateway's "namespace/name", unless their names say otherwise. An `Input` is set
// from outside the pipeline. `derive` is a cached map over a collection, which computes an entry again when anything
// changes that it looked up through `read`. `expand` is a flatMap that gives its items new keys. See
// collection/collection.ts.
import type { V1PodTemplateSpec } from "@kubernetes/client-node";
import type { Collection } from "../../collection/collection.ts";
import { derive } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import type { Graph } from "../../collection/graph.ts";
import { Input } from "../../collection/input.ts";
import type { ConfigLayers, Gateway } from "../../ir/gateway.ts";
import type { ProxyReport } from "../../ir/report.ts";
import type { KnownProxies } from "../../xds/security/offline-check.ts";
import type { UnsupportedEnvoys } from "../envoy-versions.ts";
import { unsupportedVersionsInPods } from "./envoy-versions.ts";
import { objectTitle } from "./kinds.ts";
import { generatedName, labelsAndAnnotations } from "./names.ts";
import type { DisruptionFacts } from "./objects/disruption-budget.ts";
import { Observed } from "./observed.ts";
import { type ControllerKeys, type Plan, planFor, type PlanOptions } from "./plan.ts";
import { reportOnPods } from "./report.ts";
import { loadConfig } from "./saved-config.ts";

/** The key in a collection that holds a single value. */
const ONLY_KEY = "";

export class KubernetesFleet {
  /** The generated objects and proxy pods that are in the cluster. */
  readonly observed: Observed;
  /** By Gateway, why the API server refused one of its objects. The leader's reconciler fills it. */
  readonly writeErrors: Input<string>;
  /** Each Gateway's last valid ProxyConfig settings, read back from its ConfigMap. */
  readonly savedConfigs: Collection<ConfigLayers>;
  readonly #keys: Input<ControllerKeys>;

  constructor(
    graph: Graph,
    private readonly unsupportedEnvoys: UnsupportedEnvoys,
  ) {
    this.observed = new Observed(graph);
    this.writeErrors = new Input(graph, "proxyFaults");
    this.#keys = new Input(graph, "keys");

    const { objects, objectsByGateway } = this.observed;
    const gatewaysWithConfigMap = expand(
      "configMapOwners",
      [objects],
      ({ gateway, object }) => (object.kind === "ConfigMap" ? [gateway] : []),
      // Each item is a Gateway's key, and is also its own key.
      String,
    );
    this.savedConfigs = derive("savedConfigs", gatewaysWithConfigMap, (gateway, read) => {
      const keys = read.get(this.#keys, ONLY_KEY);
      return read
        .lookup(objectsByGateway, gateway)
        .map(({ object }) => keys && loadConfig(keys.signingKey, gateway, object.data))
        .find(Boolean);
    });
  }

  /** Takes the xDS CA and the signing key, without which no ConfigMap or pod can be planned. */
  setKeys({ bundle, signingKey }: ControllerKeys): void {
    this.#keys.set(ONLY_KEY, { bundle, signingKey });
  }

  /** Derives what the cluster says of each Gateway's proxies, such as their addresses and whether any is ready. */
  reportsOn(gateways: Collection<Gateway>): Collection<ProxyReport> {
    return derive("proxyReports", gateways, (gateway, read, key) =>
      reportOnPods(gateway, this.observed, read, read.get(this.writeErrors, key)),
    );
  }

  /** Derives the unsupported versions of Envoy that each Gateway's pods run. */
  unsupportedVersionsOf(gateways: Collection<Gateway>): Collection<readonly string[]> {
    return this.unsupportedEnvoys.versionsOf(gateways, (read, gateway) =>
      unsupportedVersionsInPods(this.observed, read, gateway),
    );
  }

  /**
   * Derives the objects that each Gateway should have, and the ServiceAccounts and pods that may open an xDS stream.
   */
  plan(
    gateways: Collection<Gateway>,
    namespaces: Collection<Pick<PlanOptions, "assignsUsers">>,
    options: PlanOptions,
  ): { plans: Collection<Plan>; proxies: KnownProxies } {
    // A proxy's token names its ServiceAccount and its pod by UID, so the xDS port looks both up by that.
    const accounts = derive("gatewayAccounts", gateways, (gateway, read) => {
      const account = read.get(this.observed.objects, objectTitle("ServiceAccount", generatedName(gateway)));
      const uid = account?.gateway === gateway.name ? account.object.metadata.uid : undefined;
      return uid ? { uid, gateway: gateway.name } : undefined;
    });
    const accountsByUid = expand(
      "accountsByUid",
      [accounts],
      (account) => [account],
      ({ uid }) => uid,
    );
    const podsByUid = expand(
      "proxyPodsByUid",
      [this.observed.pods],
      (pod) => [pod],
      ({ uid }) => uid,
    );
    // What decides whether each Gateway gets its default PodDisruptionBudget.
    const disruptions = derive("disruptions", gateways, (gateway, read, key): DisruptionFacts => {
      const patch = gateway.config.podPatch as V1PodTemplateSpec | undefined;
      const labels = { ...labelsAndAnnotations(gateway).labels, ...patch?.metadata?.labels };
      return {
        hasOtherBudget: this.observed.hasOtherBudget(read, generatedName(gateway).namespace, labels),
        isOnlyNodeCordoned: read.lookup(this.observed.podsByGateway, key).some((pod) => pod.isOnlyNodeCordoned),
      };
    });
    return {
      proxies: {
        accounts: derive("accounts", accountsByUid, ({ gateway }) => gateway),
        pods: derive("proxyPodGateways", podsByUid, ({ gateway }) => gateway),
      },
      plans: derive("plans", gateways, (gateway, read, key) =>
        planFor(
          gateway,
          read.get(accounts, key)?.uid,
          read.get(this.#keys, ONLY_KEY),
          { ...options, assignsUsers: read.get(namespaces, generatedName(gateway).namespace)?.assignsUsers },
          read.get(disruptions, key),
        ),
      ),
    };
  }
}
