# Client certificates for one hostname, with the subject passed to the backend.
# Extends: listener-https
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  clientCertificate: { caRef: { kind: ConfigMap, name: ca }, headers: { subject: X-Subject } }
