# An authorization server, with a sign-in page and an identity header.
# Extends: policy-ip
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  forwardAuth: { backendRef: { name: auth, port: 80 }, path: /check, signInURL: /sign-in, identityHeaders: [X-User] }
---
apiVersion: v1
kind: Service
metadata: { name: auth }
spec:
  ports: [{ port: 80 }]
