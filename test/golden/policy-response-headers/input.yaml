# Changes to response headers.
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  responseHeaders:
    set: [{ name: X-Trace, from: RequestID }]
    add: [{ name: X-Add, value: b }]
    remove: [X-Remove]
