# A BackendTLSPolicy whose CA is missing.
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: { name: app }
spec:
  targetRefs: [{ group: "", kind: Service, name: app }]
  validation: { hostname: app.test, caCertificateRefs: [{ group: "", kind: ConfigMap, name: missing }] }
