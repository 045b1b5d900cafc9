// The schema of ProxyConfig, Postern's own kind for the settings of a Gateway's proxies: how their pods run, and how
// they treat clients. A GatewayClass or a Gateway names one in its parametersRef. The CRD, its reference page and the
// TypeScript type are all made from this. The helpers are in schema.ts: a `section` is an object of optional fields,
// its last argument maps CEL rules to their messages, and `opaque` is an object that the CRD does not validate.
import { type Static, Type } from "@sinclair/typebox";
import { accessLog } from "./access-log.ts";
import { externalHosts } from "./external-hosts.ts";
import { hostnames } from "./hostnames.ts";
import { ingress } from "./ingress.ts";
import { listenerSets } from "./listener-sets.ts";
import { lockedFields } from "./locked.ts";
import { budget } from "./budget.ts";
import { clientAddress, http, limits, timeouts, tls } from "./clients.ts";
import { choice, integer, intOrString, mapOf, opaque, section } from "./schema.ts";

/** The sentence for fields that only the operator (whoever runs Postern and controls its namespace) may set. */
const OPERATOR_ONLY = "This may be set only in a ProxyConfig in Postern's own namespace.";

const quantities = (description: string): ReturnType<typeof mapOf<number | string>> =>
  mapOf(
    description,
    intOrString("A quantity, such as 500m or 1Gi.", String.raw`^[0-9]+(\.[0-9]+)?([KMGTPE]i|[mkMGTPE])?$`),
  );

const podCount = (description: string): ReturnType<typeof intOrString> =>
  intOrString(description, "^(100|[0-9]{1,2})%$");

const service = section("The Service in front of the proxies.", {
  name: Type.String({
    description: "Its name. Changing it makes a new Service, and so a new address.",
    pattern: "^[a-z]([-a-z0-9]*[a-z0-9])?$",
    maxLength: 63,
  }),
  type: choice("Its type. The default is LoadBalancer, or ClusterIP with hostPorts.", [
    "LoadBalancer",
    "NodePort",
    "ClusterIP",
  ]),
  annotations: mapOf(
    "Annotations for the Service alone. They win over those of a Gateway's spec.infrastructure.",
    Type.String(),
  ),
  loadBalancerClass: Type.String({
    description: "The class of the load balancer. Kubernetes does not let it change.",
  }),
  loadBalancerSourceRanges: Type.Array(Type.String(), {
    description: "The CIDR ranges that the load balancer admits.",
  }),
  nodePorts: Type.Array(
    Type.Object({ port: integer("A listener's port.", 1, 65535), nodePort: integer("Its node port.", 1, 65535) }),
    {
      description: "Fixed node ports. Other listeners get any free one.",
      "x-kubernetes-list-type": "map",
      "x-kubernetes-list-map-keys": ["port"],
    },
  ),
  externalTrafficPolicy: choice(
    "Local keeps the client's address. The default is Local for a LoadBalancer, and Cluster for a NodePort.",
    ["Cluster", "Local"],
  ),
  ipFamilies: Type.Array(choice("An IP family.", ["IPv4", "IPv6"]), {
    description: "The Service's IP families.",
    maxItems: 2,
  }),
  ipFamilyPolicy: choice("Whether the Service has both IP families.", [
    "SingleStack",
    "PreferDualStack",
    "RequireDualStack",
  ]),
});

const scheduling = section("Where the proxies run. Each field is as in a Pod.", {
  nodeSelector: mapOf("Labels that a node must have.", Type.String()),
  tolerations: Type.Array(opaque("A toleration."), { description: "Taints that the proxies tolerate." }),
  affinity: opaque("Node and pod affinity."),
  topologySpreadConstraints: Type.Array(
    opaque("A constraint. Without a labelSelector, it counts this Gateway's proxies."),
    {
      description:
        "How the proxies spread over nodes and zones. By default they prefer different nodes, and an empty list turns that off.",
    },
  ),
  priorityClassName: Type.String({ description: `The pods' priority. ${OPERATOR_ONLY}` }),
});

/** The fields that a Gateway's own ProxyConfig may set, unless the operator locks them. */
const GATEWAY_FIELDS = {
  replicas: integer(
    "How many proxies to run. If this is left out, Postern starts two, and then leaves the count to whoever scales them.",
    0,
    1000,
  ),
  autoscaling: section(
    "Scales the proxies by their CPU use, relative to resources.requests.cpu.",
    {
      minReplicas: integer("The fewest proxies. The default is 2, or maxReplicas if that is less.", 1, 1000),
      maxReplicas: integer("The most proxies. The default is 10, or minReplicas if that is more.", 1, 1000),
      targetCPUUtilizationPercentage: integer("The CPU use to aim for. The default is 70.", 1, 10_000),
    },
    {
      "!has(self.minReplicas) || !has(self.maxReplicas) || self.minReplicas <= self.maxReplicas":
        "minReplicas must not exceed maxReplicas",
    },
  ),
  disruptionBudget: section(
    "Limits how many proxies may be evicted at once. The default is one at a time.",
    {
      minAvailable: podCount("How many proxies must stay available, as a number or a percentage."),
      maxUnavailable: podCount("How many proxies may be unavailable, as a number or a percentage."),
    },
    { "has(self.minAvailable) != has(self.maxUnavailable)": "set either minAvailable or maxUnavailable" },
  ),
  resources: section("The resources of each proxy.", {
    requests: quantities("The resources that each proxy is guaranteed. The default is 20m of CPU and 64Mi of memory."),
    limits: quantities(
      "The most that each proxy may use. There is no default. A proxy sheds load as it nears its memory limit, or 2Gi if it has none.",
    ),
  }),
  scheduling,
  service,
  addresses: Type.Array(
    Type.String({
      maxLength: 253,
      // The API server would refuse the Gateway's whole status for anything else.
      "x-kubernetes-validations": [
        {
          rule: "isIP(self) || self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')",
          message: "must be an IP address, or a hostname in lower case",
        },
      ],
    }),
    {
      description:
        "IP addresses or hostnames to publish in the Gateway's status, in place of those that Postern finds.",
      minItems: 1,
      maxItems: 16,
    },
  ),
  drain: section("How a proxy stops.", {
    delaySeconds: integer(
      "How long a stopping proxy keeps accepting connections while its health check fails. A rollout also waits this long after a new proxy is ready. The default is 30.",
      0,
      3600,
    ),
    timeSeconds: integer(
      "How long the proxy waits after that delay, at most, for requests to end. The default is 60.",
      1,
      86_400,
    ),
  }),
  clientAddress,
  tls,
  limits,
  timeouts,
  http,
  hostnames,
  listenerSets,
  accessLog,
  metrics: section("The proxies' Prometheus metrics.", {
    perRoute: Type.Boolean({
      description:
        "Adds series for each rule of each route. The default is false, since they cost memory. Changing it drains nothing.",
    }),
  }),
};

export const ProxyConfigSpec = section(
  "Settings for the proxies of a Gateway, or of every Gateway of a class.",
  {
    ...GATEWAY_FIELDS,
    locked: lockedFields(
      `Fields that a Gateway's own ProxyConfig cannot set, such as replicas or tls.minVersion. ${OPERATOR_ONLY}`,
      GATEWAY_FIELDS,
    ),
    budget,
    externalHosts,
    ingress,
    image: Type.String({ description: `Envoy's image. ${OPERATOR_ONLY}`, minLength: 1 }),
    hostPorts: Type.Boolean({ description: `Runs a proxy on each node, on the node's own ports. ${OPERATOR_ONLY}` }),
    podPatch: opaque(`Merged into the pod template, with lists of named items merged by name. ${OPERATOR_ONLY}`),
    gateways: Type.Array(
      Type.Object({
        namespace: Type.String({ description: "Its namespace." }),
        name: Type.String({ description: "Its name." }),
      }),
      { description: `Gateways on which these settings override all others. ${OPERATOR_ONLY}`, maxItems: 256 },
    ),
  },
  {
    "!(has(self.replicas) && has(self.autoscaling))": "set replicas or autoscaling, not both",
    "!has(self.ingress) || has(self.gateways)": "ingress needs gateways, which says where to serve the Ingresses",
  },
);

export type ProxyConfigSpec = Static<typeof ProxyConfigSpec>;
