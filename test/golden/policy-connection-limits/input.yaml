# Limits on a backend's connections and requests.
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  connectionLimits: { maxConnections: 10, maxPendingRequests: 20, maxRequests: 30 }
