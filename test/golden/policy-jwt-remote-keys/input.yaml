# Keys that the proxies fetch from the issuer, and cache.
# Extends: policy-jwt
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  jwt:
    issuer: https://issuer.test
    audiences: [shop]
    jwksURL: http://issuer.test/keys
    backendRef: { name: issuer, port: 80 }
---
apiVersion: v1
kind: Service
metadata: { name: issuer }
spec:
  ports: [{ port: 80 }]
