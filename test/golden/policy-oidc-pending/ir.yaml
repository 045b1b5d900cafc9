virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        checks:
          - name: policy:default:policy+oidc
            policy: default/policy
            kinds: [ oidc ]
            identityHeaders: []
            credentialHeaders: []
          - { <removed>: [ policy:default:policy+ip ] }
    getsLoginCookies: true
checkpoints:
  - gateway: default/main
    name: policy:default:policy+oidc
    policy: default/policy
    closed: true
    exemptPaths: []
    identityHeaders: []
  - { <removed>: [ policy:default:policy+ip ] }
backends:
  - { <same>: [ default/app/80 ] }
  - gateway: default/main
    name: policy:default:policy+oidc
    protocol: http1
    target: { type: checkpoint, object: TrafficPolicy default/policy }
  - { <removed>: [ policy:default:policy+ip ] }
