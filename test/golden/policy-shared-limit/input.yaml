# A rate limit that the proxies share, by the verified user.
# Extends: policy-rate-limits
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  rateLimits: [{ requests: 10 }, { requests: 1000, per: Hour, user: true, shared: true }]
