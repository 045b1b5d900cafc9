# Idle, connect and keep-alive timeouts.
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  timeouts: { idle: 1m, connect: 2s, keepAlive: 30s }
