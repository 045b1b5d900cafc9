// Decides what of each Gateway can be served. The IR and the status are both made from that one decision.
import type { GatewayListener } from "../../api/gateway/types.ts";
import type { ProxyConfigSpec } from "../../api/v1alpha1/proxy-config.ts";
import type { Collection } from "../collection/collection.ts";
import { derive } from "../collection/derive.ts";
import { type Gateway, GATEWAY_GROUP, type ObjectMeta } from "../table/resources.ts";
import type { Table } from "../table/table.ts";
import { type Addresses, checkAddresses } from "./addresses.ts";
import type { CheckedSecret } from "./certificates.ts";
import { combine, Problem, unsupported } from "./conditions.ts";
import { resolveCertificates } from "./listener-tls.ts";
import { narrowListener, type ParentListener, ROUTE_KINDS } from "./listeners.ts";
import { gatewayConfig } from "./parameters.ts";
import type { Settings } from "./settings.ts";

export interface CheckedGateway extends Addresses {
  readonly metadata: ObjectMeta;
  readonly className: string;
  readonly labels: Readonly<Record<string, string>>;
  readonly annotations: Readonly<Record<string, string>>;
  readonly listeners: readonly CheckedListener[];
  /** The last valid settings, if its parameters are bad. */
  readonly config: ProxyConfigSpec;
  readonly badParameters?: Problem;
  /** Why there is no telling what its proxy should be. */
  readonly frozen?: Problem;
}

export interface CheckedListener extends ParentListener {
  /** The keys of its usable Secrets. */
  readonly certificates: readonly string[];
  readonly conflict?: Problem;
  /** Why it is not accepted. */
  readonly refusal?: Problem;
  readonly unresolved?: Problem;
}

export function isServable({ refusal, protocol, certificates }: CheckedListener): boolean {
  return !refusal && (protocol !== "HTTPS" || certificates.length > 0);
}

export function gatewayCollection(
  table: Table,
  secrets: Collection<CheckedSecret>,
  settings: Settings,
  savedConfigs: Collection<ProxyConfigSpec> | undefined,
): Collection<CheckedGateway> {
  return derive("checkedGateways", table.gateways, (gateway, read, key): CheckedGateway => {
    const { metadata, spec } = gateway;
    const parameters = gatewayConfig(table, settings, read, gateway);
    const badParameters = parameters instanceof Problem ? parameters : undefined;
    const config = parameters instanceof Problem ? savedConfigs && read.get(savedConfigs, key) : parameters;
    const addresses = checkAddresses(spec.addresses ?? [], config ?? {}, settings);

    const listeners = spec.listeners.map((listener): CheckedListener => {
      const resolved =
        listener.protocol === "HTTPS" ? resolveCertificates(table, secrets, read, gateway, listener) : [];
      const conflict = findConflict(gateway, listener);
      return {
        ...narrowListener(gateway, listener),
        certificates: [...new Set(resolved.filter((each) => typeof each === "string"))],
        conflict,
        refusal: conflict ?? findUnsupported(gateway, listener),
        unresolved: combine([...checkRouteKinds(listener), ...resolved.filter((each) => each instanceof Problem)]),
      };
    });

    return {
      metadata,
      className: spec.gatewayClassName,
      labels: spec.infrastructure?.labels ?? {},
      annotations: spec.infrastructure?.annotations ?? {},
      ...addresses,
      listeners,
      config: config ?? {},
      badParameters,
      frozen: addresses.badAddress ?? (config ? undefined : badParameters),
    };
  });
}

/** The spec forbids picking a winner, so all the listeners on the port are refused. */
function findConflict({ spec }: Gateway, { port, protocol }: GatewayListener): Problem | undefined {
  const rival = spec.listeners.find(
    (other) => other.port === port && other.protocol !== protocol && ROUTE_KINDS.has(other.protocol),
  );
  if (!rival || !ROUTE_KINDS.has(protocol)) return undefined;
  const message = `Listener ${rival.name} uses port ${port} for ${rival.protocol}. Move one of the two to another port.`;
  return new Problem("ProtocolConflict", message);
}

function findUnsupported({ spec }: Gateway, { protocol, filters, tls }: GatewayListener): Problem | undefined {
  if (!ROUTE_KINDS.has(protocol)) {
    const served = [...ROUTE_KINDS.keys()].join(", ");
    return new Problem("UnsupportedProtocol", `Protocol ${protocol} is not supported. Use one of ${served}.`);
  }
  if (filters?.requests?.length) return unsupported("filters");
  if (Object.keys(tls?.options ?? {}).length > 0) return unsupported("tls.options");
  if (protocol === "HTTPS" && spec.tls?.frontend) return unsupported("The Gateway's spec.tls.frontend");
  return undefined;
}

function checkRouteKinds({ protocol, allowedRoutes }: GatewayListener): Problem[] {
  return (allowedRoutes.kinds ?? [])
    .filter(({ group, kind }) => group !== GATEWAY_GROUP || !ROUTE_KINDS.get(protocol)?.includes(kind))
    .map(
      ({ group, kind }) =>
        new Problem(
          "InvalidRouteKinds",
          `${kind}.${group} cannot be served over ${protocol}. Remove it from allowedRoutes.kinds.`,
        ),
    );
}
