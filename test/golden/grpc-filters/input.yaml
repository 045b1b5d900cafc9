# A GRPCRoute's header and mirror filters.
# Extends: grpc-route
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: { name: rpc }
spec:
  parentRefs: [{ name: main }]
  hostnames: [rpc.test]
  rules:
    - filters:
        - type: RequestHeaderModifier
          requestHeaderModifier: { set: [{ name: X-Set, value: a }], add: [{ name: X-Add, value: b }], remove: [X-Remove] }
        - type: ResponseHeaderModifier
          responseHeaderModifier: { set: [{ name: X-Set, value: a }], add: [{ name: X-Add, value: b }], remove: [X-Remove] }
        - type: RequestMirror
          requestMirror: { backendRef: { name: shadow, port: 80 }, percent: 10 }
      backendRefs: [{ name: app, port: 80 }]
---
apiVersion: v1
kind: Service
metadata: { name: shadow }
spec:
  ports: [{ port: 80 }]
