# A GRPCRoute that takes every call.
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: { name: rpc }
spec:
  parentRefs: [{ name: main }]
  hostnames: [rpc.test]
  rules:
    - backendRefs: [{ name: app, port: 80 }]
