# A fixed answer in place of the backend's.
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  respond: { statusCode: 503, body: Back soon, contentType: text/html }
