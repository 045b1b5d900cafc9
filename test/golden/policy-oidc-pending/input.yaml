# OpenID Connect before the issuer has answered: the route stays closed.
# Extends: policy-ip
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  oidc:
    issuer: https://issuer.test
    clientID: shop
    clientSecretRef: { name: oidc-client }
    allowAnyAccount: true
