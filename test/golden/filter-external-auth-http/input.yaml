# The ExternalAuth filter over HTTP, with the body forwarded.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web }
spec:
  parentRefs: [{ name: main }]
  hostnames: [app.test]
  rules:
    - filters:
        - type: ExternalAuth
          externalAuth:
            protocol: HTTP
            backendRef: { name: auth, port: 80 }
            http: { path: /check, allowedHeaders: [X-Token], allowedResponseHeaders: [X-User] }
            forwardBody: { maxSize: 1024 }
      backendRefs: [{ name: app, port: 80 }]
---
apiVersion: v1
kind: Service
metadata: { name: auth }
spec:
  ports: [{ port: 80 }]
