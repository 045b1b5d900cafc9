# A TLSRoute on a listener that terminates TLS.
# Extends: tls-passthrough
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: main }
spec:
  gatewayClassName: postern
  listeners:
    - { name: http, protocol: HTTP, port: 80 }
    - { name: tls, protocol: TLS, port: 8443, tls: { mode: Terminate, certificateRefs: [{ name: certificate }] } }
