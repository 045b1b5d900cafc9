# 502 for a backend that cannot be reached.
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  statusCodes: { unreachable: 502 }
