# A Gateway's policy locks a size cap, a response header and a timeout, and a route's policy tries to loosen them.
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: rails }
spec:
  targetRefs: [{ kind: Gateway, name: main }]
  locked: [maxRequestSize, responseHeaders, timeouts]
  maxRequestSize: 1Mi
  responseHeaders: { set: [{ name: X-Frame-Options, value: DENY }] }
  timeouts: { request: 30s }
---
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: loose }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  maxRequestSize: 0
  responseHeaders: { remove: [X-Frame-Options] }
