// Finds a Gateway's ProxyConfig: its class's, then its own, then those that the operator aims at it.
import { overlay } from "../../api/v1alpha1/overlay.ts";
import type { ProxyConfigSpec } from "../../api/v1alpha1/proxy-config.ts";
import type { Read } from "../collection/derive.ts";
import type { Config, ConfigLayers } from "../ir/gateway.ts";
import {
  type Gateway,
  type GatewayClass,
  keyOf,
  oldestFirst,
  POSTERN_GROUP,
  type ProxyConfig,
} from "../table/resources.ts";
import type { Table } from "../table/table.ts";
import { combine, Problem } from "./conditions.ts";
import { limitService } from "./exposure.ts";
import type { Settings } from "./settings.ts";

interface ParametersRef {
  readonly group: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
}

export function classConfig(
  table: Table,
  settings: Settings,
  read: Read,
  { metadata, spec }: GatewayClass,
): Config | Problem {
  return resolve(table, settings, read, spec.parametersRef, `spec.parametersRef of GatewayClass ${metadata.name}`);
}

export interface Parameters {
  readonly badParameters?: Problem;
  /** Undefined if a reference is bad and nothing was saved for it. */
  readonly layers?: ConfigLayers;
  /** Its `service.annotations` are all that the Service gets, so they include those of `spec.infrastructure`. */
  readonly config: Config;
  /** Names what the Gateway asks for and the operator does not allow. */
  readonly overridden?: Problem;
}

/** Only the layer whose reference is bad falls back to what was saved, so a tenant's typo cannot hold off the operator. */
export function gatewayConfig(
  table: Table,
  settings: Settings,
  read: Read,
  { metadata, spec }: Gateway,
  saved: () => ConfigLayers | undefined,
): Parameters {
  const gatewayClass = read.get(table.gatewayClasses, spec.gatewayClassName);
  const ref = spec.infrastructure?.parametersRef;
  const live = {
    ofClass: gatewayClass ? classConfig(table, settings, read, gatewayClass) : {},
    ofGateway: resolve(
      table,
      settings,
      read,
      ref && { ...ref, namespace: metadata.namespace },
      "spec.infrastructure.parametersRef",
    ),
  };
  const badParameters = combine([live.ofClass, live.ofGateway].filter((each) => each instanceof Problem));
  const ofClass = live.ofClass instanceof Problem ? saved()?.ofClass : live.ofClass;
  const ofGateway = live.ofGateway instanceof Problem ? saved()?.ofGateway : live.ofGateway;

  const aimed = read
    .lookup(table.proxyConfigsByNamespace, settings.operatorNamespace)
    .filter((config) => config.spec.gateways?.some((target) => keyOf(target) === keyOf(metadata)))
    .sort((a, b) => oldestFirst(b.metadata, a.metadata));

  // In the operator's namespace, a Gateway's own ProxyConfig is the operator's too.
  const isOperators = metadata.namespace === settings.operatorNamespace;
  const own = ofGateway ?? {};
  const merged = (middle: Config): Config => [ofClass ?? {}, middle, ...aimed.map(configOf)].reduce(layer, {});
  const annotations = spec.infrastructure?.annotations;
  const asked = layer(annotations ? { service: { annotations } } : {}, isOperators ? {} : own);
  const { allowed, overridden } = limitTenant(merged(isOperators ? own : {}), asked);
  return {
    badParameters,
    layers: ofClass && ofGateway && { ofClass, ofGateway },
    config: merged(isOperators ? layer(allowed, own) : allowed),
    overridden,
  };
}

/** Leaves out the tenant's settings that would let more clients reach the proxies than the operator's do. */
function limitTenant(operator: Config, tenant: Config): { allowed: Config; overridden?: Problem } {
  const service = limitService(operator.service ?? {}, tenant.service ?? {});
  const allowed = { ...tenant, ...(tenant.service && { service: service.allowed }) };
  const names = [...service.overridden];
  // With host ports, the choice of nodes is the choice of network.
  if (operator.hostPorts && operator.scheduling && tenant.scheduling) {
    delete allowed.scheduling;
    names.push("scheduling");
  }
  if (names.length === 0) return { allowed };
  const message = `The operator's ProxyConfig overrides what spec.infrastructure gives for ${names.join(", ")}. Remove that, or ask the operator.`;
  return { allowed, overridden: new Problem("OverriddenByOperator", message) };
}

function resolve(
  table: Table,
  { operatorNamespace }: Settings,
  read: Read,
  ref: ParametersRef | undefined,
  field: string,
): Config | Problem {
  if (!ref) return {};
  const invalid = (why: string): Problem => new Problem("InvalidParameters", `${field} ${why}`);
  if (ref.group !== POSTERN_GROUP || ref.kind !== "ProxyConfig") {
    return invalid(`names kind ${ref.kind} of group "${ref.group}". Name a ProxyConfig of group ${POSTERN_GROUP}.`);
  }
  if (!ref.namespace) return invalid("has no namespace. Add that of the ProxyConfig.");

  const found = read.get(table.proxyConfigs, keyOf(ref));
  if (!found) return invalid(`names ProxyConfig ${keyOf(ref)}, which does not exist. Create it, or correct the name.`);
  const privileged = ref.namespace === operatorNamespace ? [] : privilegedFields(found.spec);
  if (privileged.length === 0) return configOf(found);
  return invalid(
    `names ProxyConfig ${keyOf(ref)}, which sets ${privileged.join(" and ")}. Only a ProxyConfig in namespace ${operatorNamespace} may. Remove that, or ask the operator.`,
  );
}

function configOf({ metadata: { namespace, name }, spec }: ProxyConfig): Config {
  return spec.accessLog?.otlp ? { ...spec, otlpOwner: { namespace, name } } : spec;
}

/** With these, whoever may write a Gateway could run any code, take a node's ports, evict others' pods or exhaust Postern. */
function privilegedFields({ image, hostPorts, podPatch, gateways, scheduling, budget }: ProxyConfigSpec): string[] {
  return Object.entries({
    image,
    hostPorts,
    podPatch,
    gateways,
    budget,
    "scheduling.priorityClassName": scheduling?.priorityClassName,
  })
    .filter(([, value]) => value !== undefined)
    .map(([name]) => `spec.${name}`);
}

/** The upper wins field by field. Where two fields exclude each other, setting one clears the other. */
function layer(lower: Config, { gateways: _, ...upper }: Config): Config {
  const kept = structuredClone(lower);
  if (upper.replicas !== undefined) delete kept.autoscaling;
  if (upper.autoscaling) delete kept.replicas;
  if (upper.disruptionBudget) delete kept.disruptionBudget;
  if (upper.clientAddress?.trustedRanges) delete kept.clientAddress?.trustedHops;
  if (upper.clientAddress?.trustedHops !== undefined) delete kept.clientAddress?.trustedRanges;
  if (upper.accessLog?.otlp) delete kept.accessLog?.otlp;
  return overlay(kept, upper);
}
