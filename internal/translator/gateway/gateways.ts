// Checks each Gateway as a whole: its settings, its addresses, and its listeners together with those of its ListenerSets.
// The result, a `CheckedGateway`, says what can be served. The IR (ports.ts) and the status are both made from it, so the
// two always agree.
//
// A budget is the limit on what one namespace may put on a Gateway's proxy (budget/budget.ts). `derive` is a cached map
// over a collection: an entry is recomputed when its source, or anything that it got through `read`,
// changes (see collection/collection.ts).
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { Index } from "../../collection/index.ts";
import type { ConfigLayers } from "../../ir/gateway.ts";
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { refTo } from "../../object/ref.ts";
import { type Gateway, type ObjectMeta, oldestFirst } from "../../table/resources.ts";
import type { BackendWeigher } from "../budget/backend-cost.ts";
import { budgetFor } from "../budget/budget.ts";
import { ListenerBudget } from "../budget/listener-budget.ts";
import { withOwnedListeners } from "../ownership/listeners.ts";
import type { Ownership } from "../ownership/ownership.ts";
import type { Policies } from "../policy/policies.ts";
import type { Telemetry } from "../policy/telemetry.ts";
import type { FrontendTls } from "../tls/frontend.ts";
import { resolveCertificate } from "../tls/secrets.ts";
import { type Logging, translateAccessLog } from "./access-log.ts";
import { type Addresses, checkAddresses } from "./addresses.ts";
import { type CheckedListener, checkListeners, type ListenerInputs } from "./check-listener.ts";
import { markConflicts } from "./conflicts.ts";
import { withinLimits } from "./listener-set-limits.ts";
import { type GatewayOrSet, gatewayWithPolicies } from "./listeners.ts";
import { markOverlaps } from "./overlaps.ts";
import { gatewayConfig, type Parameters } from "./parameters.ts";

/** A Gateway that Postern controls, with its references resolved and its problems listed. */
export interface CheckedGateway extends Addresses, Parameters, Telemetry, Logging, MergedListeners {
  readonly metadata: ObjectMeta;
  readonly className: string;
  /** The labels and annotations of `spec.infrastructure`. */
  readonly labels: Readonly<Record<string, string>>;
  readonly annotations: Readonly<Record<string, string>>;
  /** The namespace/name of the Secret with its client certificate for backends, or why that cannot be used. */
  readonly clientCertificate?: string | Problem;
  /** Whether some port lets in clients whose certificate is not valid. */
  readonly insecureFrontend: boolean;
  /**
   * Set if its addresses or its ProxyConfigs are invalid, so that its proxy's desired state is unknown. A proxy that
   * already runs is then left as it is, and none is started.
   */
  readonly frozen?: Problem;
}

interface MergedListeners {
  /** The listeners in the Gateway's own spec. */
  readonly listeners: readonly CheckedListener[];
  /** The ListenerSets that are attached to it, oldest first. */
  readonly sets: readonly CheckedSet[];
  /** The ListenerSets that it allows, but for which their namespace's budget has no room at all. */
  readonly setsLeftOut: readonly { readonly metadata: ObjectMeta; readonly problem: Problem }[];
}

/** A ListenerSet that its Gateway allows, with its listeners checked. */
export interface CheckedSet {
  readonly metadata: ObjectMeta;
  /** The key of its Gateway. */
  readonly gateway: string;
  readonly listeners: readonly CheckedListener[];
}

/**
 * Lists a Gateway's own listeners and then those of its ListenerSets, which is their order of precedence. Those that
 * are certificate-only or excluded are left out.
 */
export function allListeners({ listeners, sets }: CheckedGateway): CheckedListener[] {
  return [...listeners, ...sets.flatMap((set) => set.listeners)].filter(
    ({ isCertificateOnly, isExcluded }) => !isCertificateOnly && !isExcluded,
  );
}

/**
 * Checks every Gateway, under its namespace/name. `savedConfigs` has each Gateway's last valid ProxyConfig settings,
 * for use while a parametersRef is invalid.
 */
export function gatewayCollection(
  inputs: ListenerInputs,
  allowedSets: Collection<GatewayOrSet>,
  ownership: Ownership,
  telemetryPolicies: Policies<Telemetry>,
  backendWeigher: BackendWeigher,
  savedConfigs: Collection<ConfigLayers> | undefined,
): Collection<CheckedGateway> {
  const { table, frontends, settings } = inputs;
  const checkedSets = derive("checkedListenerSets", allowedSets, (set, read): CheckedSet => {
    const { metadata, gateway } = set;
    return withOwnedListeners(ownership, read, {
      metadata,
      gateway,
      listeners: checkListeners(inputs, read, set),
    });
  });
  const setsByGateway = new Index(checkedSets, ({ gateway }) => gateway);

  return derive("checkedGateways", table.gateways, (gateway, read, key): CheckedGateway => {
    const { metadata, spec } = gateway;
    const ref = refTo("Gateway", metadata);
    const parameters = gatewayConfig(table, settings, read, gateway, () => savedConfigs && read.get(savedConfigs, key));
    const { config } = parameters;
    const addresses = checkAddresses(spec.addresses ?? [], Field.of(ref, "spec", "addresses"), config, settings);

    const budget = new ListenerBudget(
      key,
      (namespace) => budgetFor(table, read, config.budget, namespace),
      (backends) => backendWeigher.weigh(read, backends),
    );
    const ownListeners = checkListeners(inputs, read, gatewayWithPolicies(gateway, read, inputs.targetPolicies));
    const sets = read.lookup(setsByGateway, key).map((set) => withinLimits(set, config.listenerSets));
    const merged = mergeListeners(budget, metadata.namespace, ownListeners, sets);

    const telemetry = telemetryPolicies.valueFor(read, ref);
    // An invalid parametersRef freezes the proxy only if no saved settings can take its place.
    const hasUsableConfig = parameters.layers !== undefined;
    const configProblem = hasUsableConfig ? undefined : parameters.badParameters;
    return {
      metadata,
      className: spec.gatewayClassName,
      labels: spec.infrastructure?.labels ?? {},
      annotations: spec.infrastructure?.annotations ?? {},
      ...addresses,
      ...merged,
      clientCertificate: resolveClientCertificate(inputs, read, gateway),
      insecureFrontend: hasInsecurePort(read.get(frontends, key)),
      ...parameters,
      ...translateAccessLog(inputs, read, metadata, config),
      // An invalid XTelemetryPolicy is ignored here. Its own status reports the problem.
      ...(telemetry instanceof Problem ? {} : telemetry),
      frozen: addresses.badAddress ?? configProblem,
    };
  });
}

/**
 * Puts a Gateway's listeners together with those of its ListenerSets, and marks those that are over budget, conflict or
 * overlap. The Gateway's own have precedence, and then those of the older ListenerSet.
 */
function mergeListeners(
  budget: ListenerBudget,
  gatewayNamespace: string,
  ownListeners: readonly CheckedListener[],
  allowedSets: readonly CheckedSet[],
): MergedListeners {
  // The budget may refuse single listeners of a Gateway, but only a ListenerSet is ever left out as a whole.
  const ownAdmitted = budget.admit(gatewayNamespace, ownListeners) as CheckedListener[];
  const attachedSets: CheckedSet[] = [];
  const setsLeftOut: { metadata: ObjectMeta; problem: Problem }[] = [];
  for (const set of allowedSets.toSorted((a, b) => oldestFirst(a.metadata, b.metadata))) {
    const admitted = budget.admit(set.metadata.namespace, set.listeners);
    if (admitted instanceof Problem) setsLeftOut.push({ metadata: set.metadata, problem: admitted });
    else attachedSets.push({ ...set, listeners: admitted });
  }

  const listenersByObject = [ownAdmitted, ...attachedSets.map((set) => set.listeners)];
  const [listeners = [], ...listenersBySet] = markOverlaps(markConflicts(listenersByObject));
  const sets = attachedSets.map((set, index) => ({ ...set, listeners: listenersBySet[index] ?? [] }));
  return { listeners, sets, setsLeftOut };
}

function resolveClientCertificate(
  { table, secrets }: ListenerInputs,
  read: Read,
  { metadata, spec }: Gateway,
): string | Problem | undefined {
  const ref = spec.tls?.backend?.clientCertificateRef;
  if (!ref) return undefined;
  const field = Field.of(refTo("Gateway", metadata), "spec", "tls", "backend", "clientCertificateRef");
  return resolveCertificate(table, secrets, read, field.object, ref, field, "InvalidClientCertificateRef");
}

function hasInsecurePort(frontend: FrontendTls | undefined): boolean {
  return !!frontend && [frontend.default, ...Object.values(frontend.perPort)].some(({ insecure }) => insecure);
}
