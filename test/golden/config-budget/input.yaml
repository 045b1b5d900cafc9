# A route over its namespace's budget.
apiVersion: postern.dev/v1alpha1
kind: ProxyConfig
metadata: { name: defaults, namespace: postern-system }
spec:
  budget: { routes: 1 }
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: newer, creationTimestamp: "2021-01-01T00:00:00Z" }
spec:
  parentRefs: [{ name: main }]
  hostnames: [newer.test]
  rules:
    - backendRefs: [{ name: app, port: 80 }]
