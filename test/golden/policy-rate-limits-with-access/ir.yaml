virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        checks:
          - name: policy:default:policy+ip-limits
            policy: default/policy
            kinds: [ ip, rateLimits ]
            identityHeaders: []
            credentialHeaders: []
          - { <removed>: [ policy:default:policy+limits ] }
checkpoints:
  - gateway: default/main
    name: policy:default:policy+ip-limits
    policy: default/policy
    exemptPaths: []
    identityHeaders: []
    ip: { allow: [ { address: 192.0.2.0, length: 24 } ], deny: [ { address: 192.0.2.7, length: 32 } ] }
    rateLimits: [ { requests: 10, seconds: 1 }, { requests: 1000, seconds: 3600, header: X-Client } ]
  - { <removed>: [ policy:default:policy+limits ] }
backends:
  - { <same>: [ default/app/80 ] }
  - gateway: default/main
    name: policy:default:policy+ip-limits
    protocol: http1
    target: { type: checkpoint, object: TrafficPolicy default/policy }
  - { <removed>: [ policy:default:policy+limits ] }
