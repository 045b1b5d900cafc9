# A fallback in place of a missing backend.
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  fallback: { backendRef: { name: app, port: 80 }, headers: [{ name: X-Code, value: "503" }] }
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web }
spec:
  parentRefs: [{ name: main }]
  hostnames: [app.test]
  rules:
    - backendRefs: [{ name: missing, port: 80 }]
