# A UDPRoute.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: main }
spec:
  gatewayClassName: postern
  listeners:
    - { name: http, protocol: HTTP, port: 80 }
    - { name: udp, protocol: UDP, port: 53 }
---
apiVersion: gateway.networking.k8s.io/v1
kind: UDPRoute
metadata: { name: dns }
spec:
  parentRefs: [{ name: main }]
  rules:
    - backendRefs: [{ name: dns, port: 53 }]
---
apiVersion: v1
kind: Service
metadata: { name: dns }
spec:
  ports: [{ port: 53, protocol: UDP }]
