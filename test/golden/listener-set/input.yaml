# ListenerSets: one with a route, one that conflicts with the Gateway, and one that is not allowed.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: main }
spec:
  gatewayClassName: postern
  allowedListeners: { namespaces: { from: Same } }
  listeners:
    - { name: http, protocol: HTTP, port: 80 }
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: { name: extra }
spec:
  parentRef: { name: main }
  listeners: [{ name: extra, protocol: HTTP, port: 80, hostname: extra.test }]
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: { name: clash }
spec:
  parentRef: { name: main }
  listeners: [{ name: tcp, protocol: TCP, port: 80 }]
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: { name: outsider, namespace: other }
spec:
  parentRef: { name: main, namespace: default }
  listeners: [{ name: http, protocol: HTTP, port: 81 }]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: extra }
spec:
  parentRefs: [{ kind: ListenerSet, name: extra }]
  rules:
    - backendRefs: [{ name: app, port: 80 }]
