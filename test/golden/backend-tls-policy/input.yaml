# A BackendTLSPolicy with a CA and subject alternative names.
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: { name: app }
spec:
  targetRefs: [{ group: "", kind: Service, name: app }]
  validation:
    hostname: app.test
    caCertificateRefs: [{ group: "", kind: ConfigMap, name: ca }]
    subjectAltNames: [{ type: Hostname, hostname: inner.test }, { type: URI, uri: "spiffe://cluster.test/app" }]
