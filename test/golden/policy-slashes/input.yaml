# Repeated slashes merged, and escaped ones rejected.
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  slashes: { repeated: Merge, escaped: Reject }
