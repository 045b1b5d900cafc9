# A Gateway's own address, labels and annotations.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: main }
spec:
  gatewayClassName: postern
  addresses: [{ value: 127.0.0.2 }]
  infrastructure: { labels: { team: shop }, annotations: { note: hello } }
  listeners:
    - { name: http, protocol: HTTP, port: 80 }
