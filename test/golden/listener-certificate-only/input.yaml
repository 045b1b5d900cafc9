# A listener that only gives its hostname a certificate. The hostless listener's routes serve it.
# Extends: listener-https
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: main }
spec:
  gatewayClassName: postern
  listeners:
    - { name: http, protocol: HTTP, port: 80 }
    - { name: https, protocol: HTTPS, port: 443, tls: { certificateRefs: [{ name: certificate }] } }
    - name: app
      hostname: app.test
      protocol: HTTPS
      port: 443
      tls: { certificateRefs: [{ name: certificate }], options: { postern.dev/certificate-only: "true" } }
