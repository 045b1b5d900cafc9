# A GRPCRoute with an ExtensionRef filter, which is refused.
# Extends: grpc-route
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: { name: rpc }
spec:
  parentRefs: [{ name: main }]
  hostnames: [rpc.test]
  rules:
    - filters:
        - { type: ExtensionRef, extensionRef: { group: example.test, kind: Auth, name: x } }
      backendRefs: [{ name: app, port: 80 }]
