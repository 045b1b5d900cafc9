# Rate limits beside an access rule, whose listener then asks the one that counts.
# Extends: policy-rate-limits
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  ip: { allow: [192.0.2.0/24], deny: [192.0.2.7/32] }
  rateLimits: [{ requests: 10 }, { requests: 1000, per: Hour, header: X-Client }]
