virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        checks:
          - name: policy:default:policy+jwt
            policy: default/policy
            kinds: [ jwt ]
            identityHeaders: []
            credentialHeaders: []
          - { <removed>: [ policy:default:policy+ip ] }
checkpoints:
  - gateway: default/main
    name: policy:default:policy+jwt
    policy: default/policy
    exemptPaths: []
    identityHeaders: []
    jwt:
      issuer: https://issuer.test
      audiences: [ shop ]
      allowNoExpiry: false
      jwks: "[redacted]"
      requiredClaims: []
      claimHeaders: []
  - { <removed>: [ policy:default:policy+ip ] }
backends:
  - { <same>: [ default/app/80 ] }
  - gateway: default/main
    name: policy:default:policy+jwt
    protocol: http1
    target: { type: checkpoint, object: TrafficPolicy default/policy }
  - { <removed>: [ policy:default:policy+ip ] }
