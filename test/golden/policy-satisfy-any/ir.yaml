virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        checks:
          - name: policy:default:policy+ip-basicAuth+any
            policy: default/policy
            kinds: [ ip, basicAuth ]
            identityHeaders: []
            credentialHeaders: [ authorization ]
            satisfiedByAny: true
          - { <removed>: [ policy:default:policy+ip ] }
        requestHeaders: { set: [], add: [], remove: [ authorization ] }
checkpoints:
  - gateway: default/main
    name: alternative:policy:default:policy+ip-basicAuth+any:basicAuth
    policy: default/policy
    exemptPaths: []
    identityHeaders: []
    basicAuth: { users: "[redacted]", count: 1, realm: Restricted }
  - gateway: default/main
    name: alternative:policy:default:policy+ip-basicAuth+any:ip
    policy: default/policy
    exemptPaths: []
    identityHeaders: []
    ip: { allow: [ { address: 192.0.2.0, length: 24 } ], deny: [] }
  - gateway: default/main
    name: policy:default:policy+ip-basicAuth+any
    policy: default/policy
    exemptPaths: []
    identityHeaders: []
    ip: { allow: [ { address: 192.0.2.0, length: 24 } ], deny: [] }
    basicAuth: { users: "[redacted]", count: 1, realm: Restricted }
    alternatives:
      ip: alternative:policy:default:policy+ip-basicAuth+any:ip
      basicAuth: alternative:policy:default:policy+ip-basicAuth+any:basicAuth
  - { <removed>: [ policy:default:policy+ip ] }
backends:
  - gateway: default/main
    name: alternative:policy:default:policy+ip-basicAuth+any:basicAuth
    protocol: http1
    target: { type: checkpoint, object: TrafficPolicy default/policy }
  - gateway: default/main
    name: alternative:policy:default:policy+ip-basicAuth+any:ip
    protocol: http1
    target: { type: checkpoint, object: TrafficPolicy default/policy }
  - { <same>: [ default/app/80 ] }
  - gateway: default/main
    name: policy:default:policy+ip-basicAuth+any
    protocol: http1
    target: { type: checkpoint, object: TrafficPolicy default/policy }
  - { <removed>: [ policy:default:policy+ip ] }
