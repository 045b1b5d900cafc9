// The translator's last stage (see translator.ts). It collects the results of the earlier stages, adds the warnings
// that only status reports, and hands them to statuses.ts, which derives the status of every object.
import { derive } from "../../collection/derive.ts";
import { refTo } from "../../object/ref.ts";
import type { BackendStage } from "../backend/stage.ts";
import type { GatewayStage } from "../gateway/stage.ts";
import { BypassConditions } from "../host/http/bypasses.ts";
import { loginPathConflicts } from "../host/http/login-paths.ts";
import type { HostStage } from "../host/stage.ts";
import type { PolicyStage } from "../policy/stage.ts";
import { inheritances } from "../policy/traffic/inheritance.ts";
import type { RouteStage } from "../route/stage.ts";
import type { Index } from "../../collection/index.ts";
import type { CertificateOffer } from "../../table/resources.ts";
import type { IngressStage } from "../ingress/stage.ts";
import { ingressStatuses } from "./ingress-status.ts";
import { statusCollections, type Statuses } from "./statuses.ts";

/** Makes a collection of statuses for each kind. */
export function statusStage(
  ingresses: IngressStage,
  refusedCertificates: Index<CertificateOffer>,
  policies: PolicyStage,
  gateways: GatewayStage,
  routes: RouteStage,
  { virtualHosts, streams, protectedTraffic }: HostStage,
  backends: BackendStage,
): Statuses {
  const statuses = statusCollections({
    ...policies,
    gatewayRefs: derive("gatewayRefs", policies.table.gateways, ({ metadata }) => refTo("Gateway", metadata)),
    gateways: gateways.checked,
    sets: gateways.sets,
    parents: gateways.parents,
    // The observed state of each Gateway's proxy.
    reports: gateways.reports,
    unsupportedVersions: gateways.unsupportedVersions,
    routes: routes.byKind,
    // Warns about the copies of a wildcard route's rules in more specific virtual hosts.
    copies: routes.copies,
    // The traffic that each TrafficPolicy's target takes, which is saved in the policy's status.
    protectedTraffic,
    // Warns of rules that take requests away from a more protected rule.
    bypasses: new BypassConditions(virtualHosts, streams),
    // The policies that apply to a route only because their own target is missing.
    inheritances: inheritances(virtualHosts, streams),
    // The OIDC callback and logout paths that two policies both claim.
    loginPathConflicts: loginPathConflicts(virtualHosts),
    policyAncestors: backends.policyAncestors,
  });
  return {
    ...statuses,
    Ingress: ingressStatuses(ingresses, policies.secrets, refusedCertificates, routes.byKind.Ingress, statuses),
  };
}
