virtualHosts:
  - { <changed>: "*", getsLoginCookies: true }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0@0
        match: { path: { value: /callback } }
        checks:
          - <changed>: policy:default:policy+oidc
            identityHeaders: [ authorization, x-email ]
            cookieDomain: app.test
      - <changed>: HTTPRoute default/web 0@1
        match: { path: { value: /logout } }
        checks:
          - <changed>: policy:default:policy+oidc
            identityHeaders: [ authorization, x-email ]
            cookieDomain: app.test
      - <changed>: HTTPRoute default/web 0@2
        checks:
          - <changed>: policy:default:policy+oidc
            identityHeaders: [ authorization, x-email ]
            cookieDomain: app.test
checkpoints:
  - <changed>: policy:default:policy+oidc
    identityHeaders: [ authorization, x-email ]
    oidc:
      cookieDomain: app.test
      scopes: [ openid ]
      endSessionUrl: https://issuer.test/logout
      callbackPath: /callback
      logoutPath: /logout
      forwardAccessToken: true
      idToken:
        issuer: https://issuer.test
        audiences: [ shop ]
        allowNoExpiry: false
        jwks: "[redacted]"
        requiredClaims: [ { path: [ groups ], values: [ staff ] } ]
        claimHeaders: [ { path: [ email ], header: X-Email } ]
backends:
  - { <same>: [ default/app/80, default/issuer/80 ] }
  - gateway: default/main
    name: default/issuer/80/keys
    protocol: http1
    target: { type: service, object: Service default/issuer, service: default/issuer, port: 80, portName: "" }
    servesKeys: true
  - { <same>: [ policy:default:policy+oidc ] }
endpoints:
  - { <same>: [ default/app/80, default/issuer/80 ] }
  - { name: default/issuer/80/keys, service: default/issuer, addresses: [] }
