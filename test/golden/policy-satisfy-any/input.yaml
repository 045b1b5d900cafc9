# An address or a password is enough.
# Extends: policy-ip
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  satisfy: Any
  ip: { allow: [192.0.2.0/24] }
  basicAuth: { secretRef: { name: users } }
