import type { V1PodTemplateSpec } from "@kubernetes/client-node";
import type { Collection } from "../../collection/collection.ts";
import { derive } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import type { Graph } from "../../collection/graph.ts";
import { Input } from "../../collection/input.ts";
import type { ConfigLayers, Gateway } from "../../ir/gateway.ts";
import type { ProxyReport } from "../../ir/report.ts";
import type { KnownProxies } from "../../xds/security/offline-check.ts";
import { idOf } from "./kinds.ts";
import { homeOf, marksOf } from "./names.ts";
import type { Disruption } from "./objects/disruption-budget.ts";
import { Observed } from "./observed.ts";
import { type Keys, type Plan, planFor, type PlanOptions } from "./plan.ts";
import { reportOn } from "./report.ts";
import { loadConfig } from "./saved-config.ts";

const ONLY = "";

/** The part of the graph that concerns proxies in pods. It runs on every replica, and writes nothing. */
export class KubernetesFleet {
  readonly observed: Observed;
  readonly faults: Input<string>;
  readonly savedConfigs: Collection<ConfigLayers>;
  readonly #keys: Input<Keys>;

  constructor(graph: Graph) {
    this.observed = new Observed(graph);
    this.faults = new Input(graph, "proxyFaults");
    this.#keys = new Input(graph, "keys");

    const { objects, objectsByGateway } = this.observed;
    const owners = expand(
      "configMapOwners",
      [objects],
      ({ gateway, object }) => (object.kind === "ConfigMap" ? [gateway] : []),
      String,
    );
    this.savedConfigs = derive("savedConfigs", owners, (gateway, read) => {
      const keys = read.get(this.#keys, ONLY);
      return read
        .lookup(objectsByGateway, gateway)
        .map(({ object }) => keys && loadConfig(keys.signingKey, gateway, object.data))
        .find(Boolean);
    });
  }

  setKeys({ bundle, signingKey }: Keys): void {
    this.#keys.set(ONLY, { bundle, signingKey });
  }

  reportsOn(gateways: Collection<Gateway>): Collection<ProxyReport> {
    return derive("proxyReports", gateways, (gateway, read, key) =>
      reportOn(gateway, this.observed, read, read.get(this.faults, key)),
    );
  }

  plan(gateways: Collection<Gateway>, options: PlanOptions): { plans: Collection<Plan>; proxies: KnownProxies } {
    const accountOf = derive("gatewayAccounts", gateways, (gateway, read) => {
      const found = read.get(this.observed.objects, idOf("ServiceAccount", homeOf(gateway)));
      const uid = found?.gateway === gateway.name ? found.object.metadata.uid : undefined;
      return uid ? { uid, gateway: gateway.name } : undefined;
    });
    const byUid = expand(
      "accountsByUid",
      [accountOf],
      (account) => [account],
      ({ uid }) => uid,
    );
    const podsByUid = expand(
      "proxyPodsByUid",
      [this.observed.pods],
      (pod) => [pod],
      ({ uid }) => uid,
    );
    const disruptions = derive("disruptions", gateways, (gateway, read, key): Disruption => {
      const patch = gateway.config.podPatch as V1PodTemplateSpec | undefined;
      const labels = { ...marksOf(gateway).labels, ...patch?.metadata?.labels };
      return {
        hasOtherBudget: this.observed.hasOtherBudget(read, homeOf(gateway).namespace, labels),
        isOnlyNodeCordoned: read.lookup(this.observed.podsByGateway, key).some((pod) => pod.isOnlyNodeCordoned),
      };
    });
    return {
      proxies: {
        accounts: derive("accounts", byUid, ({ gateway }) => gateway),
        pods: derive("proxyPodGateways", podsByUid, ({ gateway }) => gateway),
      },
      plans: derive("plans", gateways, (gateway, read, key) =>
        planFor(
          gateway,
          read.get(accountOf, key)?.uid,
          read.get(this.#keys, ONLY),
          options,
          read.get(disruptions, key),
        ),
      ),
    };
  }
}
