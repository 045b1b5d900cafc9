# A listener with a hostname takes that host's requests from a wider listener's routes.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: main }
spec:
  gatewayClassName: postern
  listeners:
    - { name: http, protocol: HTTP, port: 80 }
    - { name: app, protocol: HTTP, port: 80, hostname: app.test }
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web }
spec:
  parentRefs: [{ name: main, sectionName: http }]
  hostnames: [app.test]
  rules:
    - backendRefs: [{ name: app, port: 80 }]
