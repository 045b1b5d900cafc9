# A TCPRoute with two weighted backends.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: main }
spec:
  gatewayClassName: postern
  listeners:
    - { name: http, protocol: HTTP, port: 80 }
    - { name: tcp, protocol: TCP, port: 5432 }
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: { name: db }
spec:
  parentRefs: [{ name: main }]
  rules:
    - backendRefs: [{ name: app, port: 80, weight: 3 }, { name: canary, port: 80 }]
---
apiVersion: v1
kind: Service
metadata: { name: canary }
spec:
  ports: [{ port: 80 }]
