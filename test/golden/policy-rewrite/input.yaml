# A path rewritten by a pattern.
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  rewrite: { pattern: "/v1/(.*)", replacement: /api/$1 }
