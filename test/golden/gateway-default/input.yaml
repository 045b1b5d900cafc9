# A route with no parentRefs attaches to a default Gateway.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: main }
spec:
  gatewayClassName: postern
  defaultScope: All
  listeners:
    - { name: http, protocol: HTTP, port: 80 }
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: roaming }
spec:
  useDefaultGateways: All
  hostnames: [roaming.test]
  rules:
    - backendRefs: [{ name: app, port: 80 }]
