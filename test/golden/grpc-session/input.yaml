# Session persistence on a GRPCRoute.
# Extends: grpc-route
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: { name: rpc }
spec:
  parentRefs: [{ name: main }]
  hostnames: [rpc.test]
  rules:
    - sessionPersistence: { type: Header, header: { name: X-Session } }
      backendRefs: [{ name: app, port: 80 }]
