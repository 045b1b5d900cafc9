# A GRPCRoute's matches: service, method, regular expression and header.
# Extends: grpc-route
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: { name: rpc }
spec:
  parentRefs: [{ name: main }]
  hostnames: [rpc.test]
  rules:
    - matches:
        - method: { service: shop.Cart, method: Add }
        - method: { service: shop.Stock }
        - method: { method: Ping }
        - method: { type: RegularExpression, service: "shop[.].+", method: "Get.*" }
        - headers: [{ name: tier, value: gold }]
      backendRefs: [{ name: app, port: 80 }]
