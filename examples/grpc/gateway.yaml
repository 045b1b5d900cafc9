# Sends one gRPC service to a server on localhost:9051.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: grpc
spec:
  gatewayClassName: postern
  listeners:
    - { name: grpc, protocol: HTTP, port: 8081 }
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata:
  name: greeter
spec:
  parentRefs:
    - name: grpc
  rules:
    - matches:
        - method: { service: helloworld.Greeter }
      backendRefs:
        - { name: greeter, port: 9051 }
---
apiVersion: v1
kind: Service
metadata:
  name: greeter
spec:
  type: ExternalName
  externalName: localhost
  ports:
    - { port: 9051, targetPort: 9051 }
