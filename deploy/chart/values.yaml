image:
  # The image is not published. Build it with `make image`, and push it where the cluster can pull it.
  repository: localhost/postern
  # The chart's appVersion if empty.
  tag: ""
  pullPolicy: IfNotPresent
# Such as [{ name: my-registry }].
imagePullSecrets: []

# Serve only these namespaces, and hold no rights in the others. Empty means all.
namespaces: []

gatewayClass:
  create: true
  name: postern
  # For the class and its ProxyConfig.
  annotations: {}
# The spec of a ProxyConfig for the class: the defaults of all its Gateways. Empty creates none.
proxyConfig: {}
# Envoy's image, if not Postern's default.
proxyImage: ""

# Which of the classes that name Postern to serve: oldest or all.
acceptClasses: oldest
# Keep a class from being deleted while Gateways use it.
protectClasses: false
# Let ExternalName Services and XBackends aim the proxies at any host.
allowExternalBackends: false
# Let a TrafficPolicy have TLS to backends take any certificate.
allowUnverifiedTLS: false
logLevel: info
# Where probes and metrics are served. "::" is every address of the pod, and 0.0.0.0 only those of IPv4.
healthAddress: "::"

# What Kubernetes' own roles gain: view may read these kinds, and edit and admin may also write them.
userRoles:
  # TrafficPolicies and ProxyConfigs.
  enabled: true
  # Routes and ListenerSets. Give a shared Gateway's hostnames owners first, or any team can take another's requests.
  routes: false

# Lets whoever has view, edit or admin in a namespace run `postern status` and the like for that namespace.
selfService:
  enabled: true
  # Who may reach Postern through the API server. That alone shows them nothing.
  groups: [system:authenticated]

# The controller's pods.
replicas: 2
# The request holds about 5,000 routes, and the limit 50,000.
resources:
  requests:
    cpu: 100m
    memory: 256Mi
  limits:
    memory: 2Gi
# These five also apply to the policy service's pods.
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""

# Checks the password hashes that Envoy cannot. It has pods only while some object has such a hash.
policyService:
  resources:
    requests:
      cpu: 100m
      memory: 64Mi
    limits:
      memory: 256Mi

# Counts for the rate limits that a Gateway's proxies share. It has pods only while some policy has such a limit.
sharedLimits:
  # Without a store, one pod keeps the counts in memory.
  store:
    # A Valkey or Redis server, such as valkey://valkey.data.svc:6379. For TLS, the scheme is valkeys or rediss.
    url: ""
    # A Secret in Postern's namespace, with any of the keys username, password, ca.crt, tls.crt and tls.key.
    secretName: ""
  # How long a request waits for a count, before it goes on under its proxy's own.
  timeoutMs: 250
  resources:
    requests:
      cpu: 250m
      memory: 128Mi
    limits:
      memory: 512Mi

# For the Prometheus Operator: one PodMonitor for the controller, and one for all the proxies.
podMonitors:
  enabled: false
  # What your Prometheus selects PodMonitors by.
  labels: {}
# For the Prometheus Operator: monitoring/alerts.yaml as a PrometheusRule.
alerts:
  enabled: false
  # What your Prometheus selects PrometheusRules by.
  labels: {}
# monitoring/dashboard.json as a ConfigMap.
dashboard:
  enabled: false
  # What Grafana's sidecar selects ConfigMaps by.
  labels:
    grafana_dashboard: "1"
