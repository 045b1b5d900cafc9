# OpenID Connect with required claims, claims as headers, and its own paths and cookie domain.
# Extends: policy-oidc
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  oidc:
    issuer: https://issuer.test
    clientID: shop
    clientSecretRef: { name: oidc-client }
    requiredClaims: [{ name: groups, values: [staff] }]
    claimHeaders: [{ claim: email, header: X-Email }]
    callbackPath: /callback
    logoutPath: /logout
    cookieDomain: app.test
    forwardAccessToken: true
    authorizationURL: https://issuer.test/authorize
    tokenURL: http://issuer.test/token
    endSessionURL: https://issuer.test/logout
    jwksURL: http://issuer.test/keys
    backendRef: { name: issuer, port: 80 }
