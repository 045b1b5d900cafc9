# A path that the access rules leave open.
# Extends: policy-ip
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  ip: { allow: [192.0.2.0/24], deny: [192.0.2.7/32] }
  exemptPaths: [/healthz]
