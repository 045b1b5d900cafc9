# An IP list cannot be checked on UDP, so the UDPRoute is closed.
# Extends: udp-route
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: UDPRoute, name: dns }]
  ip: { allow: [192.0.2.0/24], deny: [192.0.2.7/32] }
