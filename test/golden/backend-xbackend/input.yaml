# An XBackend with an external hostname, and TLS with a client certificate.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web }
spec:
  parentRefs: [{ name: main }]
  hostnames: [app.test]
  rules:
    - backendRefs: [{ group: gateway.networking.x-k8s.io, kind: XBackend, name: origin }]
---
apiVersion: gateway.networking.x-k8s.io/v1alpha1
kind: XBackend
metadata: { name: origin }
spec:
  type: ExternalHostname
  externalHostname: { hostname: origin.test }
  port: { number: 443 }
  protocol: HTTP2
  tls:
    mode: ClientAndServer
    clientCertificateRef: { name: certificate }
    validation: { hostname: origin.test, caCertificateRefs: [{ group: "", kind: ConfigMap, name: ca }] }
