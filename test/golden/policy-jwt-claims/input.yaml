# A token in a cookie, required claims, and claims as headers.
# Extends: policy-jwt
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  jwt:
    issuer: https://issuer.test
    audiences: [shop]
    jwksRef: { kind: Secret, name: jwks }
    cookie: token
    requiredClaims: [{ name: realm.roles, values: [admin] }]
    claimHeaders: [{ claim: sub, header: X-User }]
