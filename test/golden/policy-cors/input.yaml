# CORS headers on every response.
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  cors: { allowOrigins: ["https://*.app.test"], allowMethods: "GET, PUT", allowCredentials: true }
