# Another namespace's newer rule overlaps a protected one, which keeps the requests that both match.
# Extends: policy-takeover
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web }
spec:
  parentRefs: [{ name: main }]
  hostnames: [app.test]
  rules:
    - matches: [{ method: POST }]
      backendRefs: [{ name: app, port: 80 }]
