virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        policies: [ default/policy ]
        checks:
          - name: policy:default:policy+ip
            policy: default/policy
            kinds: [ ip ]
            identityHeaders: []
            credentialHeaders: []
checkpoints:
  - gateway: default/main
    name: policy:default:policy+ip
    policy: default/policy
    exemptPaths: []
    identityHeaders: []
    ip: { allow: [ { address: 192.0.2.0, length: 24 } ], deny: [ { address: 192.0.2.7, length: 32 } ] }
backends:
  - { <same>: [ default/app/80 ] }
  - gateway: default/main
    name: policy:default:policy+ip
    protocol: http1
    target: { type: checkpoint, object: TrafficPolicy default/policy }
