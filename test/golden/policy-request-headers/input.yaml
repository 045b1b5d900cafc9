# Changes to request headers.
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  requestHeaders:
    set: [{ name: X-Client, from: ClientAddress }]
    add: [{ name: X-Add, value: b }]
    remove: [X-Remove]
