# The Gateway's client certificate for backends.
# Extends: backend-tls-policy
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: main }
spec:
  gatewayClassName: postern
  tls: { backend: { clientCertificateRef: { name: certificate } } }
  listeners:
    - { name: http, protocol: HTTP, port: 80 }
