# An access rule on a whole Gateway.
# Extends: policy-ip
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: Gateway, name: main }]
  ip: { allow: [192.0.2.0/24], deny: [192.0.2.7/32] }
