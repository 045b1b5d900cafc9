# Wildcard and hostless routes, whose rules are copied to the hosts that they cover.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web }
spec:
  parentRefs: [{ name: main }]
  hostnames: [app.test]
  rules:
    - matches: [{ path: { value: /app } }]
      backendRefs: [{ name: app, port: 80 }]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: wildcard }
spec:
  parentRefs: [{ name: main }]
  hostnames: ["*.test"]
  rules:
    - matches: [{ path: { value: /wildcard } }]
      backendRefs: [{ name: app, port: 80 }]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: hostless }
spec:
  parentRefs: [{ name: main }]
  rules:
    - matches: [{ path: { value: /any } }]
      backendRefs: [{ name: app, port: 80 }]
