# The ExternalAuth filter over gRPC.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web }
spec:
  parentRefs: [{ name: main }]
  hostnames: [app.test]
  rules:
    - filters:
        - type: ExternalAuth
          externalAuth: { protocol: GRPC, backendRef: { name: auth, port: 80 }, grpc: { allowedHeaders: [X-Token] } }
      backendRefs: [{ name: app, port: 80 }]
---
apiVersion: v1
kind: Service
metadata: { name: auth }
spec:
  ports: [{ port: 80 }]
