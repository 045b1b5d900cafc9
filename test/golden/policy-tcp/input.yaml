# An IP list and an idle timeout on a TCPRoute.
# Extends: tcp-route
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: TCPRoute, name: db }]
  ip: { allow: [192.0.2.0/24], deny: [192.0.2.7/32] }
  timeouts: { idle: 10m }
