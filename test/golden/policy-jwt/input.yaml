# JSON Web Tokens, with keys from a Secret.
# Extends: policy-ip
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  jwt:
    issuer: https://issuer.test
    audiences: [shop]
    jwksRef: { kind: Secret, name: jwks }
