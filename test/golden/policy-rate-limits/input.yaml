# Rate limits by address and by header.
# Extends: policy-ip
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  rateLimits: [{ requests: 10 }, { requests: 1000, per: Hour, header: X-Client }]
