// Works out a Gateway's proxy configuration by merging ProxyConfigs: the one that its GatewayClass names, then the one
// that the Gateway names, and then the operator's overrides, which list the Gateway in `spec.gateways`. A later one
// wins, field by field.
//
// The operator is the administrator who runs Postern, and owns the ProxyConfigs in `settings.operatorNamespace`. A
// tenant is the owner of a Gateway in any other namespace. A tenant's ProxyConfig may not set privileged or locked
// fields, or open the proxy to more clients than the operator does.
//
// In this file, `settings` is always Postern's own flags, and a `Config` is the spec of a ProxyConfig or several
// merged. `read` looks objects up in the table, and makes the caller run again when they change.
import { union } from "es-toolkit";
import { overlay } from "../../../api/v1alpha1/overlay.ts";
import type { ProxyConfigSpec } from "../../../api/v1alpha1/proxy-config.ts";
import type { Read } from "../../collection/derive.ts";
import type { Config, ConfigLayers } from "../../ir/gateway.ts";
import { Field } from "../../object/field.ts";
import { combine, Problem } from "../../object/problem.ts";
import { keyOf, type NamespacedName, refTo, titleOf } from "../../object/ref.ts";
import {
  type Gateway,
  type GatewayClass,
  oldestFirst,
  POSTERN_GROUP,
  type ProxyConfig,
} from "../../table/resources.ts";
import type { ProvidedTable } from "../../table/table.ts";
import type { Settings } from "../settings.ts";
import { limitService } from "./exposure.ts";
import { withoutLocked } from "./locked-fields.ts";

/** What a Gateway's parametersRefs come to: its merged config, and the problems with it. */
export interface Parameters {
  /** Set if the parametersRef of the Gateway or of its class is invalid. */
  readonly badParameters?: Problem;
  /**
   * The class's config and the Gateway's own, not yet merged. They are saved, to fall back on if a parametersRef breaks
   * later. It is undefined if a reference is invalid and has no saved config.
   */
  readonly layers?: ConfigLayers;
  /** The merged config. Its `service.annotations` already include those of the Gateway's `spec.infrastructure`. */
  readonly config: Config;
  /** Names the fields that the tenant set and that were dropped in favour of the operator's. */
  readonly overridden?: Problem;
}

interface ParametersRef {
  readonly group: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
}

/** Resolves a GatewayClass's parametersRef. A class without one has an empty config. */
export function classConfig(
  table: ProvidedTable,
  settings: Settings,
  read: Read,
  { metadata, spec }: GatewayClass,
): Config | Problem {
  const field = Field.of(refTo("GatewayClass", metadata), "spec", "parametersRef");
  // The problem also shows in the status of the class's Gateways, so it says whose field is meant.
  const fieldWithObject = field.printedAs(`${field} of ${titleOf(field.object)}`);
  return resolveParametersRef(table, settings, read, spec.parametersRef, fieldWithObject);
}

/**
 * Merges a Gateway's config. `lastValid` returns the saved config of each parametersRef. Only an invalid reference
 * falls back to it, so a tenant's typo cannot keep the operator's changes from taking effect.
 */
export function gatewayConfig(
  table: ProvidedTable,
  settings: Settings,
  read: Read,
  { metadata, spec }: Gateway,
  lastValid: () => ConfigLayers | undefined,
): Parameters {
  const field = Field.of(refTo("Gateway", metadata), "spec", "infrastructure");
  const gatewayClass = read.get(table.gatewayClasses, spec.gatewayClassName);
  const classConfigOrProblem = gatewayClass ? classConfig(table, settings, read, gatewayClass) : {};
  const { parametersRef, annotations } = spec.infrastructure ?? {};
  const localRef = parametersRef && { ...parametersRef, namespace: metadata.namespace };
  const ownConfigOrProblem = resolveParametersRef(table, settings, read, localRef, field.child("parametersRef"));
  const ofClass = classConfigOrProblem instanceof Problem ? lastValid()?.ofClass : classConfigOrProblem;
  const ofGateway = ownConfigOrProblem instanceof Problem ? lastValid()?.ofGateway : ownConfigOrProblem;

  const overrides = operatorOverrides(table, settings, read, metadata);
  const withClassAndOverrides = (config: Config): Config => [ofClass ?? {}, config, ...overrides].reduce(merge, {});

  // The Gateway's own ProxyConfig is trusted as the operator's if it is in the operator's namespace. The annotations in
  // the Gateway's spec always count as a tenant's.
  const ownConfig = ofGateway ?? {};
  const isInOperatorNamespace = metadata.namespace === settings.operatorNamespace;
  const own: { trusted: Config; untrusted: Config } = isInOperatorNamespace
    ? { trusted: ownConfig, untrusted: {} }
    : { trusted: {}, untrusted: ownConfig };
  const operatorConfig = withClassAndOverrides(own.trusted);
  const tenantConfig = merge(annotations ? { service: { annotations } } : {}, own.untrusted);
  const { allowed, overridden } = limitTenant(operatorConfig, tenantConfig, field);
  const gatewayLevelConfig = isInOperatorNamespace ? merge(allowed, own.trusted) : allowed;
  return {
    badParameters: combine([classConfigOrProblem, ownConfigOrProblem].filter((result) => result instanceof Problem)),
    layers: ofClass && ofGateway ? { ofClass, ofGateway } : undefined,
    config: withClassAndOverrides(gatewayLevelConfig),
    overridden,
  };
}

/** Gives the operator's ProxyConfigs that list the Gateway. The oldest comes last, and so wins. */
function operatorOverrides(table: ProvidedTable, settings: Settings, read: Read, gateway: NamespacedName): Config[] {
  return read
    .lookup(table.proxyConfigsByNamespace, settings.operatorNamespace)
    .filter(({ spec }) => spec.gateways?.some((target) => keyOf(target) === keyOf(gateway)))
    .sort((a, b) => oldestFirst(b.metadata, a.metadata))
    .map(configOf);
}

/**
 * Drops the fields of the tenant's config that are locked, or that would let more clients reach the proxies than the
 * operator's does.
 */
function limitTenant(operator: Config, wanted: Config, field: Field): { allowed: Config; overridden?: Problem } {
  const { allowed: tenant, overridden: locked } = withoutLocked(operator, wanted);
  const service = limitService(operator.service ?? {}, tenant.service ?? {});
  const allowed = { ...tenant, ...(tenant.service && { service: service.allowed }) };
  const names = [...locked, ...service.overridden];
  // With host ports, scheduling decides which networks can reach the proxy, so the operator's scheduling wins.
  if (operator.hostPorts && operator.scheduling && tenant.scheduling) {
    delete allowed.scheduling;
    names.push("scheduling");
  }
  if (names.length === 0) return { allowed };
  const message = `The operator's ProxyConfig overrides what ${field} gives for ${names.join(", ")}. Remove that, or ask the operator.`;
  return { allowed, overridden: new Problem(field, "OverriddenByOperator", message) };
}

/** Returns the config that a parametersRef names, or why it cannot be used. With no reference, the config is empty. */
function resolveParametersRef(
  table: ProvidedTable,
  { operatorNamespace }: Settings,
  read: Read,
  ref: ParametersRef | undefined,
  field: Field,
): Config | Problem {
  if (!ref) return {};
  const refuse = (fault: string): Problem => new Problem(field, "InvalidParameters", `${field} ${fault}`);
  if (ref.group !== POSTERN_GROUP || ref.kind !== "ProxyConfig")
    return refuse(`names kind ${ref.kind} of group "${ref.group}". Name a ProxyConfig of group ${POSTERN_GROUP}.`);
  if (!ref.namespace) return refuse("has no namespace. Add that of the ProxyConfig.");

  const key = keyOf(ref);
  const proxyConfig = read.get(table.proxyConfigs, key);
  if (!proxyConfig) return refuse(`names ProxyConfig ${key}, which does not exist. Create it, or correct the name.`);
  const forbidden = ref.namespace === operatorNamespace ? [] : privilegedFieldsIn(proxyConfig.spec);
  if (forbidden.length === 0) return configOf(proxyConfig);
  return refuse(
    `names ProxyConfig ${key}, which sets ${forbidden.join(" and ")}. Only a ProxyConfig in namespace ${operatorNamespace} may. Remove that, or ask the operator.`,
  );
}

/**
 * Returns a ProxyConfig's spec. If it names a log collector, `otlpOwner` records the ProxyConfig, since that backendRef
 * must still be resolved from its namespace after the merge.
 */
function configOf({ metadata: { namespace, name }, spec }: ProxyConfig): Config {
  return spec.accessLog?.otlp ? { ...spec, otlpOwner: { namespace, name } } : spec;
}

/**
 * Lists the fields in `spec` that only the operator may set. With them, whoever may write a Gateway could run any code,
 * take a node's ports, evict others' pods or exhaust Postern.
 */
function privilegedFieldsIn(spec: ProxyConfigSpec): string[] {
  const { image, hostPorts, podPatch, gateways, scheduling, budget, locked, externalHosts } = spec;
  const privileged = {
    image,
    hostPorts,
    podPatch,
    gateways,
    budget,
    locked,
    externalHosts,
    "scheduling.priorityClassName": scheduling?.priorityClassName,
  };
  return Object.entries(privileged)
    .filter(([, value]) => value !== undefined)
    .map(([name]) => `spec.${name}`);
}

/**
 * Merges two configs. `upper` wins field by field, and where two fields exclude each other, its choice clears the
 * other. Its `gateways`, `ingress` and `externalHosts` are dropped, since those are not settings of a proxy.
 */
function merge(lower: Config, { gateways: _, ingress: _ingress, externalHosts: _hosts, ...upper }: Config): Config {
  const kept = structuredClone(lower);
  if (upper.replicas !== undefined) delete kept.autoscaling;
  if (upper.autoscaling) delete kept.replicas;
  if (upper.clientAddress?.trustedRanges) delete kept.clientAddress?.trustedHops;
  if (upper.clientAddress?.trustedHops !== undefined) delete kept.clientAddress?.trustedRanges;
  // These two are replaced as a whole.
  if (upper.disruptionBudget) delete kept.disruptionBudget;
  if (upper.accessLog?.otlp) delete kept.accessLog?.otlp;
  // Locks add up, so that one ProxyConfig of the operator's does not undo another's by accident.
  const locked = lower.locked && upper.locked && { locked: union(lower.locked, upper.locked) };
  return overlay(kept, { ...upper, ...locked });
}
