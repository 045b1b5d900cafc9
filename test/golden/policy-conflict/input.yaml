# Two policies set one field on one target. The older wins.
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: older, creationTimestamp: "2020-01-01T00:00:00Z" }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  timeouts: { idle: 1m }
---
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: newer, creationTimestamp: "2021-01-01T00:00:00Z" }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  timeouts: { idle: 2m }
