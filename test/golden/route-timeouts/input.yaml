# A rule's timeouts.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web }
spec:
  parentRefs: [{ name: main }]
  hostnames: [app.test]
  rules:
    - timeouts: { request: 10s, backendRequest: 2s }
      backendRefs: [{ name: app, port: 80 }]
