# A rewrite whose pattern does not compile closes its target.
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  rewrite: { pattern: "/(", replacement: /new }
