virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        match: { path: { type: exact, value: /oauth2/callback } }
        action: { type: respond, status: 404, why: login, login: default/policy, shares: <removed> }
        checks:
          - name: policy:default:policy+oidc
            policy: default/policy
            kinds: [ oidc ]
            identityHeaders: []
            credentialHeaders: []
          - { <removed>: [ policy:default:policy+jwt ] }
      - origin: HTTPRoute default/web 0
        match: { path: { type: exact, value: /oauth2/logout } }
        action: { type: respond, status: 404, why: login, login: default/policy }
        policies: [ default/policy ]
        checks:
          - name: policy:default:policy+oidc
            policy: default/policy
            kinds: [ oidc ]
            identityHeaders: []
            credentialHeaders: []
      - origin: HTTPRoute default/web 0
        match: { path: { type: prefix, value: "" } }
        action: { type: forward, shares: [ { backend: default/app/80, weight: 1 } ] }
        policies: [ default/policy ]
        checks:
          - name: policy:default:policy+oidc
            policy: default/policy
            kinds: [ oidc ]
            identityHeaders: []
            credentialHeaders: []
    getsLoginCookies: true
checkpoints:
  - gateway: default/main
    name: policy:default:policy+oidc
    policy: default/policy
    exemptPaths: []
    identityHeaders: []
    oidc:
      clientId: shop
      clientSecret: "[redacted]"
      sessionKey: "[redacted]"
      cookieSuffix: 072c8e38
      scopes: [ openid, email ]
      authorizationUrl: https://issuer.test/authorize
      token: { url: http://issuer.test/token, backend: default/issuer/80 }
      callbackPath: /oauth2/callback
      logoutPath: /oauth2/logout
      forwardAccessToken: false
  - { <removed>: [ policy:default:policy+jwt ] }
backends:
  - { <same>: [ default/app/80 ] }
  - gateway: default/main
    name: default/issuer/80
    protocol: http1
    target: { type: service, object: Service default/issuer, service: default/issuer, port: 80, portName: "" }
  - gateway: default/main
    name: policy:default:policy+oidc
    protocol: http1
    target: { type: checkpoint, object: TrafficPolicy default/policy }
  - { <removed>: [ default/issuer/80/keys, policy:default:policy+jwt ] }
endpoints:
  - { <same>: [ default/app/80 ] }
  - { name: default/issuer/80, service: default/issuer, addresses: [] }
  - { <removed>: [ default/issuer/80/keys ] }
