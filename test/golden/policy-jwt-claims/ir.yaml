virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        checks: [ { <changed>: policy:default:policy+jwt, identityHeaders: [ x-user ] } ]
checkpoints:
  - <changed>: policy:default:policy+jwt
    identityHeaders: [ x-user ]
    jwt:
      cookie: token
      requiredClaims: [ { path: [ realm, roles ], values: [ admin ] } ]
      claimHeaders: [ { path: [ sub ], header: X-User } ]
