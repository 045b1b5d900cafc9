# A rewritten Location and cookie, and a header for successes.
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  responseRewrites:
    location: [{ from: "http://inner.test/", to: "https://{Host}/" }]
    cookiePath: [{ from: /app/, to: / }]
  successHeaders: [{ name: Cache-Control, template: max-age=60 }]
