# Exact, prefix and regular expression paths, in order of precedence.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web }
spec:
  parentRefs: [{ name: main }]
  hostnames: [app.test]
  rules:
    - matches: [{ path: { type: PathPrefix, value: /prefix } }]
      backendRefs: [{ name: app, port: 80 }]
    - matches: [{ path: { type: RegularExpression, value: "/items/[0-9]+" } }]
      backendRefs: [{ name: app, port: 80 }]
    - matches: [{ path: { type: Exact, value: /exact } }]
      backendRefs: [{ name: app, port: 80 }]
