// The translator's first stage: the policies of every kind, and the Secrets and XBackends that they and others refer
// to. These depend only on the table, the translator's copy of the cluster's objects. Each is a collection that updates
// itself when those change. Gateways and routes read them in the later stages (see translator.ts).
import type { Collection } from "../../collection/collection.ts";
import type { WantedIssuer } from "../../table/resources.ts";
import type { Table } from "../../table/table.ts";
import type { BackendInputs } from "../backend/backends.ts";
import { ExternalHosts } from "../backend/external-hosts.ts";
import { xBackendCollection } from "../backend/xbackends.ts";
import type { Settings } from "../settings.ts";
import { type CheckedSecret, secretCollection } from "../tls/secrets.ts";
import { tlsPolicies } from "./backend-tls.ts";
import type { Policies } from "./policies.ts";
import { type Telemetry, telemetryPolicies } from "./telemetry.ts";
import { wantedIssuers } from "./traffic/wanted-issuers.ts";
import { TrafficPolicies } from "./traffic/traffic-policies.ts";
import { xBackendTrafficPolicies } from "./xbackend-traffic.ts";

/** The collections of this stage. They include all that it takes to resolve a backendRef. */
export interface PolicyStage extends BackendInputs {
  /** The TLS Secrets that Gateways, ListenerSets and XBackends name. */
  readonly secrets: Collection<CheckedSecret>;
  readonly telemetry: Policies<Telemetry>;
  readonly trafficPolicies: TrafficPolicies;
  /** The OIDC issuers whose endpoints some TrafficPolicy needs. */
  readonly wantedIssuers: Collection<WantedIssuer>;
}

/** Makes the collections. Policies on backends come first, since the other policies have backendRefs of their own. */
export function policyStage(table: Table, settings: Settings): PolicyStage {
  const secrets = secretCollection(table);
  const externalHosts = new ExternalHosts(table, settings);
  const backendInputs: BackendInputs = {
    table,
    settings,
    externalHosts,
    xBackends: xBackendCollection(table, secrets, externalHosts),
    tlsPolicies: tlsPolicies(table),
    xBackendTraffic: xBackendTrafficPolicies(table),
  };
  const telemetry = telemetryPolicies(backendInputs);
  const trafficPolicies = new TrafficPolicies({ ...backendInputs, secrets });
  return { ...backendInputs, secrets, telemetry, trafficPolicies, wantedIssuers: wantedIssuers(trafficPolicies.all) };
}
