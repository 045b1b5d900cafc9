// Assembles the pipeline: the one graph of collections that leads from Kubernetes objects, through the translator, to
// status and encoded xDS resources. It does no I/O. A source writes objects into `provider`, and the xDS server and the
// status writer subscribe to the other end. The controller and the one-off commands all build it here. A collection is
// a keyed map that is recomputed incrementally, and an `Input` is one that is written from outside (see
// collection/collection.ts). The IR is the translator's output, from which the xDS resources are encoded.
import { isIPv6 } from "node:net";
import { Graph } from "../collection/graph.ts";
import { Input } from "../collection/input.ts";
import type { Translating } from "../inspect/inputs.ts";
import type { ConfigLayers } from "../ir/gateway.ts";
import type { ProxyReport } from "../ir/report.ts";
import type { PolicyServiceAddress } from "../ir/policy-service.ts";
import { Provider } from "../provider/provider.ts";
import { UnsupportedEnvoys } from "../proxy/envoy-versions.ts";
import { KubernetesFleet } from "../proxy/kubernetes/fleet.ts";
import { wantedStatus } from "../status/wanted.ts";
import type { ProtectedTrafficRecord } from "../translator/policy/traffic/protected-traffic.ts";
import type { HeldClaim } from "../translator/ownership/first-claim.ts";
import type { Settings } from "../translator/settings.ts";
import { type Feedback, translate, type Translation } from "../translator/translator.ts";
import type { XdsProtocol } from "../xds/encode/bootstrap.ts";
import { buildResources } from "../xds/encode/resources.ts";
import type { Resources } from "../xds/resource.ts";
import { DEFAULT_NAMESPACE, type TranslationOptions } from "./options.ts";

/** The inputs and outputs of the graph. */
export interface Pipeline extends Translating {
  readonly graph: Graph;
  /** The state of each Gateway's Envoy process, which `ProcessFleet` writes. */
  readonly reports: Input<ProxyReport>;
  /** Each Gateway's last valid ProxyConfig settings, if the proxies are not pods. Pods have theirs in a ConfigMap. */
  readonly savedConfigs: Input<ConfigLayers>;
  /**
   * The traffic that each TrafficPolicy protected as of the last batch. It stays protected if the target goes missing.
   */
  readonly memory: Input<ProtectedTrafficRecord>;
  /** Who holds the hostnames and ports that go to their first user. */
  readonly claims: Translation["claims"];
  /** The claims that have been unused for too long, which claim-expiry.ts writes. */
  readonly expiredClaims: Input<true>;
  /** Tracks which Gateways have an Envoy of an unsupported version, for their status. */
  readonly unsupportedEnvoys: UnsupportedEnvoys;
  /** The part of the graph that plans and observes pods. Set if the proxies are pods. */
  readonly fleet: KubernetesFleet | undefined;
  /** Where the policy service listens, once that is known. */
  readonly policyService: Input<PolicyServiceAddress>;
  /** The routes and policies that were made from Ingresses. */
  readonly ingresses: Translation["ingresses"];
  readonly hostnameCertificates: Translation["hostnameCertificates"];
  /** The translation of each route, by kind and then by key. */
  readonly routes: Translation["routes"];
  readonly budgetMeter: Translation["budgetMeter"];
  /** The OIDC issuers whose discovery documents policies need. */
  readonly wantedIssuers: Translation["wantedIssuers"];
  /** The encoded xDS resources of all Gateways. */
  readonly resources: Resources;
}

export interface PipelineOptions extends TranslationOptions {
  /**
   * Where the objects come from. Whoever runs Postern also wrote its files, so those may use external backends and
   * unverified TLS.
   */
  readonly source: "files" | "kubernetes";
  readonly proxies: Settings["proxies"];
  /** Postern's own namespace. */
  readonly namespace?: string;
  readonly proxyImage?: string;
  readonly watchNamespaces?: readonly string[];
  /** Overrides the translator's settings, as when a command translates the way that a cluster's Postern would. */
  readonly settings?: Partial<Settings>;
  readonly allowExternalBackends?: boolean;
  readonly allowUnverifiedTls?: boolean;
  readonly xdsProtocol?: XdsProtocol;
}

/**
 * Returns the wildcard address for a pod to bind.
 * A cluster whose API server has an IPv6 address gives its pods one too.
 */
function podBindAddress(): string {
  return isIPv6(process.env["KUBERNETES_SERVICE_HOST"] ?? "") ? "::" : "0.0.0.0";
}

export function createPipeline(options: PipelineOptions): Pipeline {
  const pipeline = createPipelineToIr(options);
  return { ...pipeline, resources: buildResources(pipeline.ir, options.xdsProtocol) };
}

/** A pipeline that ends with the IR and status. */
export type PipelineToIr = Omit<Pipeline, "resources">;

export function createPipelineToIr(options: PipelineOptions): PipelineToIr {
  const { proxies, source, namespace = DEFAULT_NAMESPACE } = options;
  const graph = new Graph();
  // If `--class` names classes, all are served, and not only the oldest.
  const acceptClasses = options.class?.length ? "all" : options.acceptClasses;
  const provider = new Provider(graph, acceptClasses, source === "files");
  const reports = new Input<ProxyReport>(graph, "processReports");
  const savedConfigs = new Input<ConfigLayers>(graph, "configsInMemory");
  const memory = new Input<ProtectedTrafficRecord>(graph, "protectedInMemory");
  const unsupportedEnvoys = new UnsupportedEnvoys(graph);
  const fleet = proxies === "kubernetes" ? new KubernetesFleet(graph, unsupportedEnvoys) : undefined;

  const bindAddress = options.bind ?? (fleet ? podBindAddress() : "127.0.0.1");
  const settings = {
    proxies,
    bindAddress,
    externalBackends: source === "files" || !!options.allowExternalBackends,
    unverifiedTls: source === "files" || !!options.allowUnverifiedTls,
    operatorNamespace: namespace,
    ...options.settings,
  };
  // What is known of the proxies comes back into the translator, from pods or from the inputs above.
  const policyService = new Input<PolicyServiceAddress>(graph, "policyService");
  const remembered = new Input<HeldClaim>(graph, "claimsInMemory");
  const expiredClaims = new Input<true>(graph, "expiredClaims");
  const feedback: Feedback = {
    claims: { remembered, expired: expiredClaims },
    policyService,
    savedConfigs: fleet?.savedConfigs ?? savedConfigs,
    reportsOn: proxies === "none" ? undefined : (gateways) => fleet?.reportsOn(gateways) ?? reports,
    unsupportedVersionsOf: (gateways) =>
      fleet?.unsupportedVersionsOf(gateways) ?? unsupportedEnvoys.versionsOf(gateways),
  };
  const { ir, routes, budgetMeter, ingresses, hostnameCertificates, status, wantedIssuers, protectedTraffic, claims } =
    translate(provider.table, settings, memory, feedback);
  // Copy what each TrafficPolicy protects into `memory`. Subscribers run before the next batch of changes begins, so
  // when a batch deletes a policy's target, `memory` already has the traffic that the target took.
  protectedTraffic.changes.subscribe((batch) => batch.forEach(({ key, value }) => memory.set(key, value)));
  // Likewise, a hostname's holder is remembered before a rival's edit can be translated.
  claims.held.changes.subscribe((batch) => batch.forEach(({ key, value }) => remembered.set(key, value)));
  return {
    graph,
    provider,
    operator: { settings, acceptClasses, proxyImage: options.proxyImage, watchNamespaces: options.watchNamespaces },
    table: ingresses.table,
    ingresses,
    hostnameCertificates,
    policyService,
    reports,
    savedConfigs,
    memory,
    claims,
    expiredClaims,
    unsupportedEnvoys,
    fleet,
    ir,
    routes,
    budgetMeter,
    wantedIssuers,
    // This adds the status of the GatewayClasses that name Postern but are not served, and of their Gateways.
    statuses: wantedStatus(provider, status),
  };
}
