# A TLSRoute on a listener that passes TLS through.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: main }
spec:
  gatewayClassName: postern
  listeners:
    - { name: http, protocol: HTTP, port: 80 }
    - { name: tls, protocol: TLS, port: 8443, tls: { mode: Passthrough } }
---
apiVersion: gateway.networking.k8s.io/v1
kind: TLSRoute
metadata: { name: stream }
spec:
  parentRefs: [{ name: main }]
  hostnames: [app.test]
  rules:
    - backendRefs: [{ name: app, port: 80 }]
