// The schema of a ProxyConfig's `ingress`, which has a Gateway serve the Ingresses of one class as ingress-nginx would.
// Most fields stand for a command-line flag of that controller.
import { integer, listOf, record, text, toggle } from "./schema.ts";

const NAME = { namespace: text("Its namespace.", 63), name: text("Its name.", 253) };

export const ingress = record(
  "Serves the Ingresses of a class on the Gateways in spec.gateways, as ingress-nginx would.",
  { className: text("The class, as in ingressClassName or the annotation kubernetes.io/ingress.class.", 253) },
  {
    configMapRef: record("The controller's ConfigMap. While it is missing, every Ingress answers 503.", NAME, {}),
    tcpServicesRef: record("The ConfigMap of --tcp-services-configmap.", NAME, {}),
    udpServicesRef: record("The ConfigMap of --udp-services-configmap.", NAME, {}),
    defaultBackendRef: record(
      "The Service of --default-backend-service, for requests that no path takes and for error pages.",
      { ...NAME, port: integer("Its port.", 1, 65535) },
      {},
    ),
    watchWithoutClass: toggle(
      "Also serves Ingresses that name no class. They are served anyway if the IngressClass is the default.",
    ),
    sslPassthrough: toggle(
      "False ignores the annotation ssl-passthrough, as a controller without --enable-ssl-passthrough does.",
    ),
    publishStatus: toggle(
      "Writes the Gateway's addresses to each Ingress's status.loadBalancer. Stop the old controller's writing first.",
    ),
    waive: listOf(
      "Keys of the ConfigMap that may guard paths and are not served, and without which the Ingresses are to be served anyway.",
      text("A key.", 253),
      32,
    ),
  },
);
