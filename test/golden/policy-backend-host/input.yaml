# A Host for the backend, from a template.
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  backendHost: "{Header:x-tenant}.inner.test"
