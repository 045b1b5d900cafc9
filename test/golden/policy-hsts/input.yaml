# Strict-Transport-Security, on the HTTPS listener only.
# Extends: listener-https
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  hsts: { maxAgeSeconds: 600, includeSubDomains: true }
