# Another namespace's newer, narrower rule cannot take a protected route's requests.
# Extends: policy-ip
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: main }
spec:
  gatewayClassName: postern
  listeners:
    - { name: http, protocol: HTTP, port: 80, allowedRoutes: { namespaces: { from: All } } }
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: newer, namespace: other, creationTimestamp: "2021-01-01T00:00:00Z" }
spec:
  parentRefs: [{ name: main, namespace: default }]
  hostnames: [app.test]
  rules:
    - matches: [{ path: { value: /admin } }]
      backendRefs: [{ name: app, port: 80 }]
---
apiVersion: v1
kind: Service
metadata: { name: app, namespace: other }
spec:
  ports: [{ port: 80 }]
