# Error pages, inline and from a server.
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  errorPages:
    - { codes: [404], body: Not here }
    - { codes: [502, 503], backendRef: { name: app, port: 80 }, path: /errors }
