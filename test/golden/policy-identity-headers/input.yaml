# An identity header is set on the protected route, and a client's own is removed.
# Extends: policy-basic-auth
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  basicAuth: { secretRef: { name: users }, realm: Staff, identityHeader: X-User }
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: open }
spec:
  parentRefs: [{ name: main }]
  hostnames: [app.test]
  rules:
    - matches: [{ path: { value: /open } }]
      backendRefs: [{ name: app, port: 80 }]
