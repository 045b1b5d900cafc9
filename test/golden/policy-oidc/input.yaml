# OpenID Connect, with the provider's endpoints given.
# Extends: policy-jwt-remote-keys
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
    scopes: [email]
    authorizationURL: https://issuer.test/authorize
    tokenURL: http://issuer.test/token
    jwksURL: http://issuer.test/keys
    backendRef: { name: issuer, port: 80 }
