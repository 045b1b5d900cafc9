# Session persistence by a cookie.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web }
spec:
  parentRefs: [{ name: main }]
  hostnames: [app.test]
  rules:
    - sessionPersistence: { type: Cookie, absoluteTimeout: 1h, cookie: { name: session, lifetimeType: Permanent } }
      backendRefs: [{ name: app, port: 80 }]
