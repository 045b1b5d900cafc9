# The operator limits ListenerSets' ports, and locks a field that the Gateway's own ProxyConfig sets.
apiVersion: postern.dev/v1alpha1
kind: ProxyConfig
metadata: { name: defaults, namespace: postern-system }
spec:
  listenerSets: { ports: [8081] }
  locked: [http.underscoreHeaders]
---
apiVersion: postern.dev/v1alpha1
kind: ProxyConfig
metadata: { name: own }
spec:
  http: { underscoreHeaders: Reject }
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: main }
spec:
  gatewayClassName: postern
  infrastructure:
    parametersRef: { group: postern.dev, kind: ProxyConfig, name: own }
  allowedListeners: { namespaces: { from: Same } }
  listeners: [{ name: http, protocol: HTTP, port: 80 }]
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: { name: team }
spec:
  parentRef: { name: main }
  listeners: [{ name: ssh, protocol: TCP, port: 22 }]
