// Encodes the *mirror relay*, an internal listener through which the copies of RequestMirror filters reach their
// backends. It is there because Envoy stops reading a request while one of its mirrors cannot keep up. With the relay,
// whatever holds a mirror up, the copy queues on one HTTP/1.1 connection to the relay, and Envoy closes that connection
// when its buffer stays full. The request then goes on without the copy.
import { ClusterSchema } from "../../../api/envoy/envoy/config/cluster/v3/cluster_pb.ts";
import { HeaderValueOption_HeaderAppendAction as AppendAction } from "../../../api/envoy/envoy/config/core/v3/base_pb.ts";
import { HttpConnectionManager_ForwardClientCertDetails as ClientCertDetails } from "../../../api/envoy/envoy/extensions/filters/network/http_connection_manager/v3/http_connection_manager_pb.ts";
import { ListenerSchema } from "../../../api/envoy/envoy/config/listener/v3/listener_pb.ts";
import type {
  RouteAction_RequestMirrorPolicySchema,
  RouteSchema,
} from "../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import type { GatewayBackend } from "../../ir/backend.ts";
import type { Mirror } from "../../ir/http.ts";
import { internalCluster, NO_CIRCUIT_BREAKER, protocolOptions } from "./cluster-parts.ts";
import { encode, fraction, type Init, literal, seconds } from "./common.ts";
import { CONNECTION_BUFFER_BYTES, DEFAULT_RETRY_BUFFER_BYTES, MIRROR_LIMITS } from "./flow-control.ts";
import { HTTP1_OPTIONS, INNER_LISTENER_OPTIONS } from "./http/message-options.ts";
import { plainConnectionManager } from "./http/plain.ts";

/** The name of both the relay's listener and its cluster. */
const NAME = "mirror-relay";

/** Tells the relay which cluster a copy is for. */
const MIRROR_HEADER = "x-postern-mirror";

/** The relay of one Gateway, which serves all its mirrors. */
export interface MirrorRelay {
  readonly gateway: string;
  readonly name: string;
}

/** Returns the relay that a backend needs: its Gateway's if the backend is a mirror, and otherwise none. */
export function mirrorRelaysFor({ gateway, isMirror }: GatewayBackend): MirrorRelay[] {
  return isMirror ? [{ gateway, name: NAME }] : [];
}

/** Returns the setting with which a route sends copies of its requests to a mirror, by way of the relay. */
export function mirrorPolicy({ backend, perMillion }: Mirror): Init<typeof RouteAction_RequestMirrorPolicySchema> {
  const header = { key: MIRROR_HEADER, value: literal(backend) };
  return {
    cluster: NAME,
    requestHeadersMutations: [
      { action: { case: "append", value: { header, appendAction: AppendAction.OVERWRITE_IF_EXISTS_OR_ADD } } },
    ],
    runtimeFraction: fraction(perMillion),
    disableShadowHostSuffixAppend: true,
  };
}

/** Encodes the cluster that leads to the relay. Its buffer limit is what cuts off a slow mirror. */
export function encodeMirrorRelayCluster({ name }: MirrorRelay): Uint8Array {
  return encode(ClusterSchema, {
    ...internalCluster(name),
    circuitBreakers: NO_CIRCUIT_BREAKER,
    perConnectionBufferLimitBytes: MIRROR_LIMITS.backlogBytes,
    perConnectionBufferHighWatermarkTimeout: seconds(MIRROR_LIMITS.catchUpSeconds),
    typedExtensionProtocolOptions: protocolOptions({
      // This is below the idle timeout of the relay's listener, even when the overload manager has shortened that, so
      // the cluster is the side that closes an idle connection.
      commonHttpProtocolOptions: { idleTimeout: seconds(1) },
      upstreamProtocolOptions: {
        case: "explicitHttpConfig",
        value: { protocolConfig: { case: "httpProtocolOptions", value: HTTP1_OPTIONS } },
      },
    }),
  });
}

/** Encodes the relay's listener, which passes each copy to the cluster that its header names. */
export function encodeMirrorRelayListener({ name }: MirrorRelay): Uint8Array {
  const route: Init<typeof RouteSchema> = {
    match: { pathSpecifier: { case: "prefix", value: "/" } },
    action: {
      case: "route",
      value: { clusterSpecifier: { case: "clusterHeader", value: MIRROR_HEADER }, timeout: seconds(0) },
    },
    requestHeadersToRemove: [MIRROR_HEADER],
    requestBodyBufferLimit: DEFAULT_RETRY_BUFFER_BYTES,
  };
  const manager = plainConnectionManager({
    ...INNER_LISTENER_OPTIONS,
    statPrefix: name,
    forwardClientCertDetails: ClientCertDetails.ALWAYS_FORWARD_ONLY,
    schemeHeaderTransformation: { matchUpstream: true },
    routeSpecifier: { case: "routeConfig", value: { virtualHosts: [{ name, domains: ["*"], routes: [route] }] } },
    streamIdleTimeout: seconds(MIRROR_LIMITS.idleSeconds),
    upgradeConfigs: [{ upgradeType: "websocket" }],
  });
  return encode(ListenerSchema, {
    name,
    listenerSpecifier: { case: "internalListener", value: {} },
    perConnectionBufferLimitBytes: CONNECTION_BUFFER_BYTES,
    filterChains: [{ filters: [manager] }],
  });
}
