# Verified TLS and HTTP/2 to a backend, with a client certificate.
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  backendProtocol: HTTP2
  backendTLS:
    serverName: app.test
    caRef: { kind: ConfigMap, name: ca }
    clientCertificateRef: { name: certificate }
