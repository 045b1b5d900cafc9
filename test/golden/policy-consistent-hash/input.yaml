# Load balancing by the hash of a header.
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  loadBalancing: { consistentHash: { header: X-User } }
