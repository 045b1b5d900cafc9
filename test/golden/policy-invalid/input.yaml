# An access rule whose Secret is missing closes its target.
# Extends: policy-ip
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  basicAuth: { secretRef: { name: missing } }
