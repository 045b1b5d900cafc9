// The part of the admin API that a tenant may ask. Each endpoint has the name and the JSON of the operator's, and holds
// only what inspect/tenant lets one namespace see.
import { runInSlices } from "../../collection/slices.ts";
import { slicedOverviewEndpoint } from "../../inspect/overview/endpoint.ts";
import { describingRules } from "../../inspect/overview/rule-details.ts";
import { explainingForTenant } from "../../inspect/tenant/explain.ts";
import { overviewForTenant } from "../../inspect/tenant/overview.ts";
import { fleetForTenant, healthForTenant, rolloutForTenant } from "../../inspect/tenant/proxies.ts";
import { Scope } from "../../inspect/tenant/scope.ts";
import { tenantView } from "../../inspect/tenant/view.ts";
import { answerRequests, answerTraffic, type TrafficSources } from "../../inspect/traffic/endpoints.ts";
import type { Endpoints } from "../api-server.ts";
import { asBadRequest, type EndpointSources, fleetIn, parseQuestion, requireSynced } from "../endpoints.ts";

/** Returns the endpoints for one namespace. They keep its last overview, so reuse them. */
export function tenantEndpoints(sources: EndpointSources, namespace: string): Endpoints {
  const { snapshot, health, reportRollout, recorder } = sources;
  const scope = (): Scope => new Scope(namespace, snapshot.table);
  const live = (): TrafficSources => ({ subject: snapshot, recorder, tenant: scope() });
  const whenSynced =
    (endpoint: Endpoints[string]): Endpoints[string] =>
    (query) => {
      requireSynced(healthForTenant(health()));
      return asBadRequest(() => endpoint(query));
    };
  return {
    overview: whenSynced(slicedOverviewEndpoint(snapshot.graph, () => overviewForTenant(snapshot, namespace))),
    explain: whenSynced((query) => runInSlices(explainingForTenant(snapshot, namespace, parseQuestion(query)))),
    rollout: whenSynced((query) =>
      rolloutForTenant(snapshot, namespace, query.getAll("objects"), { report: reportRollout, health: health() }),
    ),
    fleet: () => fleetForTenant(snapshot, namespace, fleetIn(sources)),
    rules: whenSynced((query) => runInSlices(describingRules(tenantView(snapshot, scope()), query.get("route") ?? ""))),
    traffic: whenSynced((query) => runInSlices(answerTraffic(live(), query))),
    requests: whenSynced((query) => runInSlices(answerRequests(live(), query))),
  };
}
