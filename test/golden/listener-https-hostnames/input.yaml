# Two HTTPS listeners on a port. A request for the other one's host is misdirected.
# Extends: listener-https
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: main }
spec:
  gatewayClassName: postern
  listeners:
    - { name: http, protocol: HTTP, port: 80 }
    - { name: https, protocol: HTTPS, port: 443, tls: { certificateRefs: [{ name: certificate }] } }
    - { name: admin, hostname: admin.test, protocol: HTTPS, port: 443, tls: { certificateRefs: [{ name: certificate }] } }
