// The translator's graph, in the order in which it runs. The work of each step is in the file that it comes from.
import type { ProxyConfigSpec } from "../../api/v1alpha1/proxy-config.ts";
import type { Collection } from "../collection/collection.ts";
import { derive } from "../collection/derive.ts";
import { expand } from "../collection/expand.ts";
import { Index } from "../collection/index.ts";
import { type Certificate, type Gateway, keyIn } from "../ir/gateway.ts";
import type { Parts } from "../ir/ir.ts";
import type { ProxyReport } from "../ir/report.ts";
import { GATEWAY_GROUP, keyOf } from "../table/resources.ts";
import type { Table } from "../table/table.ts";
import { classStatus, type GatewayClassStatus } from "./class-status.ts";
import { Problem } from "./conditions.ts";
import { endpointCollection } from "./endpoints.ts";
import { type GatewayStatus, gatewayStatus, unmanagedReport } from "./gateway-status.ts";
import { gatewayCollection } from "./gateways.ts";
import { HTTP_ROUTE } from "./http/http-route.ts";
import { virtualHostCollection } from "./http/virtual-hosts.ts";
import { secretCollection } from "./listener-tls.ts";
import { parentOf } from "./listeners.ts";
import { classConfig } from "./parameters.ts";
import { listenersOf, proxyOf } from "./ports.ts";
import type { RouteStatus } from "./route-status.ts";
import { routeCollection } from "./routes.ts";
import type { Settings } from "./settings.ts";

export interface Statuses {
  readonly GatewayClass: Collection<GatewayClassStatus>;
  readonly Gateway: Collection<GatewayStatus>;
  readonly HTTPRoute: Collection<RouteStatus>;
}

export interface Translation {
  readonly ir: { readonly [Part in keyof Parts]: Collection<Parts[Part]> };
  readonly status: Statuses;
}

/** What comes back from whatever runs the proxies. */
export interface Feedback {
  /** Each Gateway's last valid settings. */
  readonly savedConfigs?: Collection<ProxyConfigSpec>;
  /** Called once. It may derive its reports from the Gateways, so that both are part of one batch. */
  reportsOn(gateways: Collection<Gateway>): Collection<ProxyReport>;
}

const keyInGateway = ({ gateway, name }: { readonly gateway: string; readonly name: string }): string =>
  keyIn(gateway, name);

/** `feedback` is left out where Postern does not run the proxies. */
export function translate(table: Table, settings: Settings, feedback?: Feedback): Translation {
  const secrets = secretCollection(table);
  const gateways = gatewayCollection(table, secrets, settings, feedback?.savedConfigs);
  const proxies = derive("gateways", gateways, proxyOf);
  const reports = feedback?.reportsOn(proxies);
  const parents = derive("parents", table.gateways, parentOf);
  const httpRoutes = routeCollection({ table, parents, settings }, table.httpRoutes, HTTP_ROUTE);

  const ports = derive("ports", gateways, (gateway, read, key) =>
    listenersOf(gateway, reports && read.get(reports, key), settings),
  );
  const listeners = expand("listeners", [ports], (each) => each, keyInGateway);
  const usedSecrets = expand(
    "usedSecrets",
    [listeners],
    ({ gateway, chains }) => chains.flatMap(({ tls }) => tls?.certificates ?? []).map((name) => ({ gateway, name })),
    keyInGateway,
  );
  const certificates = derive("certificates", usedSecrets, (use, read): Certificate | undefined => {
    const secret = read.get(secrets, use.name);
    return secret && "chain" in secret ? { ...use, ...secret } : undefined;
  });

  const backends = expand(
    "backends",
    [httpRoutes],
    (route) => route.listeners.flatMap(({ gateway }) => route.backends.map((backend) => ({ gateway, ...backend }))),
    keyInGateway,
  );
  const sharedBackends = expand(
    "sharedBackends",
    [backends],
    ({ name, protocol, target }) => [{ name, protocol, target }],
    ({ name }) => name,
  );

  // Counted downstream of the routes. Were the count part of what routes read, each new route would wake all the others.
  const attachments = expand(
    "attachments",
    [httpRoutes],
    (route) =>
      (route.valid ? route.listeners : []).map((each) => ({
        listener: keyInGateway(each),
        route: `${route.kind}/${keyOf(route.metadata)}`,
      })),
    ({ listener, route }) => keyIn(listener, route),
  );
  const attachmentsByListener = new Index(attachments, ({ listener }) => listener);

  return {
    ir: {
      gateways: proxies,
      listeners,
      virtualHosts: virtualHostCollection(gateways, parents, httpRoutes),
      backends,
      endpoints: endpointCollection(table, sharedBackends),
      certificates,
    },
    status: {
      GatewayClass: derive("classStatus", table.gatewayClasses, (gatewayClass, read) => {
        const config = classConfig(table, settings, read, gatewayClass);
        return classStatus(
          gatewayClass,
          config instanceof Problem ? config : undefined,
          read.lookup(table.definitionsByGroup, GATEWAY_GROUP),
        );
      }),
      Gateway: derive("gatewayStatus", gateways, (gateway, read, key) =>
        gatewayStatus(gateway, reports ? read.get(reports, key) : unmanagedReport(gateway), (listener) =>
          read.count(attachmentsByListener, keyIn(key, listener)),
        ),
      ),
      HTTPRoute: derive("httpRouteStatus", httpRoutes, ({ status }) => status),
    },
  };
}
