virtualHosts:
  - { <same>: [ "*" ] }
  - gateway: default/main
    routeConfiguration: http-80
    origin: Gateway default/main http
    hostname: admin.test
    ruleMetrics: false
    rules:
      - origin: HTTPRoute default/admin 0
        match: { path: { type: prefix, value: "" } }
        action: { type: forward, shares: [ { backend: default/app/80, weight: 1 } ] }
        policies: [ default/staff ]
        checks:
          - name: policy:default:staff+ip
            policy: default/staff
            kinds: [ ip ]
            identityHeaders: []
            credentialHeaders: []
  - { <same>: [ app.test ] }
checkpoints:
  - gateway: default/main
    name: policy:default:staff+ip
    policy: default/staff
    exemptPaths: []
    identityHeaders: []
    ip: { allow: [ { address: 192.0.2.10, length: 32 } ], deny: [] }
backends:
  - { <same>: [ default/app/80 ] }
  - gateway: default/main
    name: policy:default:staff+ip
    protocol: http1
    target: { type: checkpoint, object: TrafficPolicy default/staff }
