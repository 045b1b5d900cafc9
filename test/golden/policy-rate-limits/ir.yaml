virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        checks:
          - name: policy:default:policy+limits
            policy: default/policy
            kinds: [ rateLimits ]
            identityHeaders: []
            credentialHeaders: []
          - { <removed>: [ policy:default:policy+ip ] }
checkpoints:
  - gateway: default/main
    name: policy:default:policy+limits
    policy: default/policy
    exemptPaths: []
    identityHeaders: []
    rateLimits: [ { requests: 10, seconds: 1 }, { requests: 1000, seconds: 3600, header: X-Client } ]
  - { <removed>: [ policy:default:policy+ip ] }
backends:
  - { <same>: [ default/app/80 ] }
  - gateway: default/main
    name: policy:default:policy+limits
    protocol: http1
    target: { type: checkpoint, object: TrafficPolicy default/policy }
  - { <removed>: [ policy:default:policy+ip ] }
