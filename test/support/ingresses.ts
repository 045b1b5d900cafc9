// Short ways to write Ingresses, and the ProxyConfig that has a Gateway serve them.
import { NGINX_PREFIX } from "../../internal/table/ingress.ts";
import * as m from "./manifests.ts";

export const backendOf = (name: string) => ({ service: { name, port: { number: 80 } } });

/** Each path leads to the Service that is its value. One that begins with = is Exact. */
export const ingressRule = (host: string | undefined, paths: Record<string, string>) => ({
  host,
  http: {
    paths: Object.entries(paths).map(([path, service]) => ({
      path: path.replace(/^=/, ""),
      pathType: path.startsWith("=") ? "Exact" : "ImplementationSpecific",
      backend: backendOf(service),
    })),
  },
});

/** An annotation whose name has no slash is ingress-nginx's. Of two Ingresses with no age, the first by key is the older. */
export function ingress(key: string, rules: object[], annotations: Record<string, string> = {}, spec: object = {}) {
  const prefixed = Object.entries(annotations).map(([name, value]) => [
    name.includes("/") ? name : NGINX_PREFIX + name,
    value,
  ]);
  const body = { spec: { ingressClassName: "nginx", ...(rules.length > 0 && { rules }), ...spec } };
  return m.manifest("networking.k8s.io/v1", "Ingress", key, body, { annotations: Object.fromEntries(prefixed) });
}

export const configMap = (key: string, data: object) => m.manifest("v1", "ConfigMap", key, { data });

/** Serves the class "nginx" on the Gateway "default/main". `key` must be in the operator's namespace. */
export const ingressConfig = (settings: object = {}, key = "ingress") =>
  m.proxyConfig(key, {
    gateways: [{ namespace: "default", name: "main" }],
    ingress: { className: "nginx", ...settings },
  });

export const FROM_ALL = { allowedRoutes: { namespaces: { from: "All" } } };
