# Active health checks.
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  healthCheck: { path: /healthz, interval: 10s, timeout: 1s, unhealthyThreshold: 2, healthyThreshold: 2 }
