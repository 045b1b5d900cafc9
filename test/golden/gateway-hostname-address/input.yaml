# A Gateway that asks for an address of an unsupported type.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: named-address }
spec:
  gatewayClassName: postern
  addresses: [{ type: Hostname, value: gw.example.com }]
  listeners: [{ name: http, protocol: HTTP, port: 80 }]
