// Builds the status of a Gateway: its addresses, its conditions and those of its listeners. It combines the problems
// that the translator found in the Gateway with the observed state of its proxy (the `ProxyReport`), so that Programmed
// is true only once the proxy really listens.
import { SUPPORTED_ENVOY } from "../../ir/envoy-version.ts";
import type { ProxyReport } from "../../ir/report.ts";
import { Field } from "../../object/field.ts";
import { combine, Problem } from "../../object/problem.ts";
import { type ObjectRef, refTo } from "../../object/ref.ts";
import type { ObjectMeta } from "../../table/resources.ts";
import { assignAddresses, type StatusAddress } from "../gateway/address-assignment.ts";
import { allListeners, type CheckedGateway } from "../gateway/gateways.ts";
import { portNameOf } from "../gateway/listeners.ts";
import { condition, type Condition, type ConditionReason, resolvedRefs, trueUnless } from "./conditions.ts";
import {
  invalidListeners,
  type ListenerState,
  listenerState,
  type ListenerStatus,
  listenerStatus,
  PROXY_STARTING,
  unresolvedInListeners,
} from "./listener-status.ts";

/** The status of a Gateway. */
export interface GatewayStatus {
  /** Left out while the addresses are not known, so that those already stored in the status are kept. */
  readonly addresses?: readonly StatusAddress[];
  readonly conditions: readonly Condition[];
  readonly listeners: readonly ListenerStatus[];
  readonly attachedListenerSets?: number;
}

/** What a Gateway's status reports, besides what is in the checked Gateway itself. */
export interface GatewayStatusInputs {
  /** The state of its proxy. It is undefined while it has none. */
  readonly report: ProxyReport | undefined;
  /** Counts the routes that are attached to one of its listeners. */
  readonly countRoutes: (listenerId: string) => number;
  /** A problem for each policy on its backends whose status has no room for one more Gateway. */
  readonly excludedPolicies: readonly Problem[];
  /** Whether the installed CRD has the field `routability` in `status.addresses`. */
  readonly showsRoutability: boolean;
  /** The versions of Envoy that its proxies run and Postern does not support, if there are any. */
  readonly unsupportedVersions: readonly string[] | undefined;
}

/**
 * The start of every Accepted message that Postern gives a Gateway or a ListenerSet. Their status does not say which
 * controller wrote it, so this is how Postern knows what to clear once the object is no longer its own, even after a restart.
 */
export const ACCEPTED_MESSAGE_PREFIX = "Postern ";

/** The type of the condition which warns that a proxy runs a version of Envoy that Postern does not support. */
export const UNSUPPORTED_ENVOY = "postern.dev/UnsupportedEnvoy";

/** Gives the status of a Gateway of ours. */
export function gatewayStatus(gateway: CheckedGateway, inputs: GatewayStatusInputs): GatewayStatus {
  const { metadata, listeners, sets, clientCertificate, logCollector } = gateway;
  const { report, countRoutes } = inputs;
  const ref = refTo("Gateway", metadata);
  // Only a frozen Gateway goes without a proxy. Any other's report is still to come, as just after a restart.
  const known = report ?? { addresses: gateway.frozen ? [] : undefined };
  const { addresses, shortfall } = assignAddresses(ref, gateway.addressRequests, known);
  const outage = findOutage(gateway, report);

  const ownStates = listeners.map((listener) => listenerState(listener, report, outage));
  const statesBySet = sets.map((set) => set.listeners.map((listener) => listenerState(listener, report, outage)));
  const allStates = [...ownStates, ...statesBySet.flat()];
  // The listeners of ListenerSets count towards the Gateway's conditions, but their problems are in their own status.
  const invalid = invalidListeners(ownStates);
  const unresolved = combine([
    ...[clientCertificate, logCollector].filter((result) => result instanceof Problem),
    ...inputs.excludedPolicies,
    ...unresolvedInListeners(listeners),
  ]);

  return {
    addresses: inputs.showsRoutability ? addresses : addresses?.map(({ type, value }) => ({ type, value })),
    conditions: [
      acceptedCondition(gateway, allStates, invalid),
      trueUnless(metadata, "Programmed", whyNotProgrammed(ref, allStates, invalid, outage), "The Gateway is served."),
      resolvedRefs(metadata, unresolved),
      trueUnless(metadata, "AddressesAssigned", shortfall, "The Gateway has its addresses."),
      ...warningConditions(gateway, inputs.unsupportedVersions),
    ],
    attachedListenerSets: statesBySet.filter((states) => states.some((state) => !state.invalid)).length,
    listeners: ownStates.map((state) => listenerStatus(metadata, state, countRoutes(state.listener.id))),
  };
}

/** Finds a reason why none of the Gateway's listeners is being served, including those of its ListenerSets. */
export function findOutage(
  { metadata, frozen, badAddress, addressRequests }: CheckedGateway,
  report: ProxyReport | undefined,
): Problem | undefined {
  // `frozen` is set if the Gateway's addresses or parameters are so invalid that no proxy is started for it.
  if (!report) return frozen?.with({ reason: badAddress ? "AddressNotAssigned" : "Invalid" });
  const ref = refTo("Gateway", metadata);
  if (report.problem) return new Problem(Field.of(ref), report.problem.reason, report.problem.message);
  // `shortfall` says which requested addresses the proxy lacks. If `addresses` is undefined, they are only unknown for
  // now, which is no outage.
  const { addresses, shortfall } = assignAddresses(ref, addressRequests, report);
  const hasNoAddress = addresses && shortfall?.reason === "NotAssigned";
  return hasNoAddress ? shortfall.with({ reason: "AddressNotAssigned" }) : undefined;
}

/** A Gateway is accepted if its addresses and parameters are valid, and at least one listener is accepted. */
function acceptedCondition(
  { metadata, badAddress, badParameters }: CheckedGateway,
  states: readonly ListenerState[],
  invalid: Problem | undefined,
): Condition {
  function withVerdict(status: Condition["status"], verdict: string, cause: Problem): Condition {
    const opening = new Problem(Field.of(refTo("Gateway", metadata)), cause.reason, ACCEPTED_MESSAGE_PREFIX + verdict);
    return condition(metadata, "Accepted", status, combine([opening, cause]) as Problem);
  }
  const allRefused = states.every((state) => state.refusal);
  const refusal = badAddress ?? badParameters ?? (allRefused ? invalid : undefined);
  if (refusal) return withVerdict("False", "cannot accept this Gateway.", refusal);
  if (invalid) return withVerdict("True", "serves part of this Gateway.", invalid);
  return trueUnless(metadata, "Accepted", undefined, `${ACCEPTED_MESSAGE_PREFIX}serves this Gateway.`);
}

/** Returns why the Gateway is not programmed, or undefined as soon as one listener is, its own or a ListenerSet's. */
function whyNotProgrammed(
  gateway: ObjectRef,
  states: readonly ListenerState[],
  invalid: Problem | undefined,
  outage: Problem | undefined,
): ConditionReason | undefined {
  const usable = states.filter((state) => !state.invalid);
  if (usable.length === 0)
    return new Problem(Field.of(gateway), "Invalid", `No listener can be served. ${invalid?.message}`);
  if (outage) return outage;
  return usable.every((state) => state.unprogrammed) ? PROXY_STARTING : undefined;
}

/** Gives the conditions that a Gateway has only while they are true. */
function warningConditions(
  { metadata, insecureFrontend, overridden }: CheckedGateway,
  unsupportedVersions: readonly string[] | undefined,
): Condition[] {
  const ref = refTo("Gateway", metadata);
  const conditions: Condition[] = [];
  if (insecureFrontend)
    conditions.push(condition(metadata, "InsecureFrontendValidationMode", "True", insecureFrontendWarning(ref)));
  // The administrator's ProxyConfig has overridden some of the settings that the Gateway asks for.
  if (overridden) conditions.push(condition(metadata, "PartiallyInvalid", "True", overridden));
  if (unsupportedVersions)
    conditions.push(condition(metadata, UNSUPPORTED_ENVOY, "True", unsupportedEnvoyWarning(ref, unsupportedVersions)));
  return conditions;
}

function insecureFrontendWarning(gateway: ObjectRef): Problem {
  return new Problem(
    Field.of(gateway, "spec", "tls", "frontend"),
    "ConfigurationChanged",
    "spec.tls.frontend lets in clients without a valid certificate. Set its mode to AllowValidOnly to stop that.",
    "warning",
  );
}

function unsupportedEnvoyWarning(gateway: ObjectRef, versions: readonly string[]): Problem {
  return new Problem(
    Field.of(gateway),
    "UnsupportedEnvoy",
    `A proxy has Envoy ${versions.join(" or ")}, and Postern supports only ${SUPPORTED_ENVOY}. It may reject or ignore parts of its configuration, ` +
      `access rules included. Use Envoy ${SUPPORTED_ENVOY}: the ProxyConfig's image or --proxy-image chooses it for pods, and --envoy for processes.`,
    "warning",
  );
}

/**
 * Makes up the report for a proxy that Postern does not run, and so cannot observe. Postern's job ends with the
 * configuration, so every port counts as listening.
 */
export function unmanagedReport(gateway: CheckedGateway): ProxyReport | undefined {
  if (gateway.badAddress) return undefined;
  const ports = allListeners(gateway).map((listener) => [portNameOf(listener), { state: "listening" }] as const);
  return { addresses: gateway.addresses, ports: Object.fromEntries(ports) };
}

/** Gives the status of a Gateway or a ListenerSet that no controller serves. */
export function waitingStatus(metadata: Pick<ObjectMeta, "generation">, message: string): GatewayStatus {
  const pending = { reason: "Pending", message };
  return {
    addresses: [],
    conditions: [
      condition(metadata, "Accepted", "Unknown", pending),
      condition(metadata, "Programmed", "False", pending),
    ],
    listeners: [],
  };
}
