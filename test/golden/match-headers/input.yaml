# Exact and regular expression matches in headers.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web }
spec:
  parentRefs: [{ name: main }]
  hostnames: [app.test]
  rules:
    - matches: [{ headers: [{ name: tier, value: gold }, { name: version, type: RegularExpression, value: "v[12]" }] }]
      backendRefs: [{ name: app, port: 80 }]
