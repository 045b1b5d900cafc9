# Failing endpoints are set aside.
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  outlierEjection: { consecutiveErrors: 3, duration: 10s, maxPercent: 30 }
