# Session persistence by a header.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web }
spec:
  parentRefs: [{ name: main }]
  hostnames: [app.test]
  rules:
    - sessionPersistence: { type: Header, header: { name: X-Session } }
      backendRefs: [{ name: app, port: 80 }]
