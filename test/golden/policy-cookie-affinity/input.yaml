# Load balancing by a cookie that the proxy sets.
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  loadBalancing: { cookieAffinity: { name: sticky, lifetime: 1h } }
