// Decides what of each Gateway can be served. The IR and the status are both made from that one decision.
import { DEFAULT_BUDGET } from "../../api/v1alpha1/budget.ts";
import type { Collection } from "../collection/collection.ts";
import { derive } from "../collection/derive.ts";
import { Index } from "../collection/index.ts";
import type { ConfigLayers } from "../ir/gateway.ts";
import { type ObjectMeta, oldestFirst, titleOf } from "../table/resources.ts";
import { type Logging, loggingOf } from "./access-log.ts";
import { type Addresses, checkAddresses } from "./addresses.ts";
import type { BackendScale } from "./budget/claims.ts";
import { ListenerLedger } from "./budget/listener-ledger.ts";
import { type CheckedListener, checkListeners, type ListenerInputs } from "./check-listener.ts";
import { Problem } from "./conditions.ts";
import { markConflicts } from "./conflicts.ts";
import { gatewayHolder, type Holder } from "./listeners.ts";
import { markOverlaps } from "./overlaps.ts";
import { gatewayConfig, type Parameters } from "./parameters.ts";
import type { Policies } from "./policy/policies.ts";
import type { Telemetry } from "./policy/telemetry.ts";
import { resolveCertificate } from "./tls/secrets.ts";

export interface CheckedGateway extends Addresses, Parameters, Telemetry, Logging {
  readonly metadata: ObjectMeta;
  readonly className: string;
  readonly labels: Readonly<Record<string, string>>;
  readonly annotations: Readonly<Record<string, string>>;
  /** Its own. */
  readonly listeners: readonly CheckedListener[];
  /** The ListenerSets that it allows, oldest first. */
  readonly sets: readonly CheckedSet[];
  /** Those that it allows, but for which their namespace's budget has no room at all. */
  readonly setsLeftOut: readonly { readonly metadata: ObjectMeta; readonly problem: Problem }[];
  /** The key of the Secret that it shows to backends. */
  readonly clientCertificate?: string | Problem;
  /** Whether some port lets in clients whose certificate is not valid. */
  readonly insecureFrontend: boolean;
  /** Why there is no telling what its proxy should be. */
  readonly frozen?: Problem;
}

export interface CheckedSet {
  readonly metadata: ObjectMeta;
  readonly gateway: string;
  readonly listeners: readonly CheckedListener[];
}

export function allListeners({ listeners, sets }: CheckedGateway): CheckedListener[] {
  return [...listeners, ...sets.flatMap((set) => set.listeners)];
}

export function gatewayCollection(
  inputs: ListenerInputs,
  allowedSets: Collection<Holder>,
  telemetryPolicies: Policies<Telemetry>,
  scale: BackendScale,
  savedConfigs: Collection<ConfigLayers> | undefined,
): Collection<CheckedGateway> {
  const { table, secrets, frontends, settings } = inputs;
  const checkedSets = derive("checkedListenerSets", allowedSets, (set, read): CheckedSet => ({
    metadata: set.metadata,
    gateway: set.gateway,
    listeners: checkListeners(inputs, read, set),
  }));
  const setsByGateway = new Index(checkedSets, ({ gateway }) => gateway);

  return derive("checkedGateways", table.gateways, (gateway, read, key): CheckedGateway => {
    const { metadata, spec } = gateway;
    const parameters = gatewayConfig(table, settings, read, gateway, () => savedConfigs && read.get(savedConfigs, key));
    const addresses = checkAddresses(spec.addresses ?? [], parameters.config, settings);

    const ledger = new ListenerLedger(key, { ...DEFAULT_BUDGET, ...parameters.config.budget }, (backends) =>
      scale.weigh(read, backends),
    );
    const own = checkListeners(inputs, read, gatewayHolder(gateway, read, inputs.policyLayers));
    const admitted = ledger.admit(metadata.namespace, own) as CheckedListener[];
    const offered = read
      .lookup(setsByGateway, key)
      .sort((a, b) => oldestFirst(a.metadata, b.metadata))
      .map((set) => ({ set, result: ledger.admit(set.metadata.namespace, set.listeners) }));
    const sets = offered.flatMap(({ set, result }) => (result instanceof Problem ? [] : { ...set, listeners: result }));
    const [listeners = [], ...ofSets] = markOverlaps(markConflicts([admitted, ...sets.map((set) => set.listeners)]));

    const clientRef = spec.tls?.backend?.clientCertificateRef;
    const from = { kind: "Gateway", namespace: metadata.namespace };
    const telemetry = telemetryPolicies.valueFor(read, { object: titleOf("Gateway", metadata) });
    const frontend = read.get(frontends, key);
    return {
      metadata,
      className: spec.gatewayClassName,
      labels: spec.infrastructure?.labels ?? {},
      annotations: spec.infrastructure?.annotations ?? {},
      ...addresses,
      listeners,
      sets: sets.map((set, index) => ({ ...set, listeners: ofSets[index] ?? [] })),
      setsLeftOut: offered.flatMap(({ set, result }) =>
        result instanceof Problem ? { metadata: set.metadata, problem: result } : [],
      ),
      clientCertificate:
        clientRef &&
        resolveCertificate(
          table,
          secrets,
          read,
          from,
          clientRef,
          "spec.tls.backend.clientCertificateRef",
          "InvalidClientCertificateRef",
        ),
      insecureFrontend: [frontend?.default, ...Object.values(frontend?.perPort ?? {})].some((each) => each?.insecure),
      ...parameters,
      ...loggingOf(inputs, read, key, parameters.config),
      ...(telemetry instanceof Problem ? {} : telemetry),
      frozen: addresses.badAddress ?? (parameters.layers ? undefined : parameters.badParameters),
    };
  });
}
