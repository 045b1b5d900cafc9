virtualHosts:
  - <changed>: "*"
    rules:
      - <changed>: Gateway default/main http
        policies: [ default/policy, default/listener ]
        requestHeaders: { set: [ { name: X-Level, value: listener } ], add: [], remove: [] }
  - <changed>: app.test
    rules:
      - origin: HTTPRoute default/web main
        match: { path: { type: prefix, value: "" } }
        action: { type: forward, shares: [ { backend: default/app/80/1ae0dceb5afc, weight: 1 } ], idleMs: 180000 }
        policies: [ default/policy, default/listener, default/route, default/rule ]
        checks:
          - name: policy:default:policy+ip
            policy: default/policy
            kinds: [ ip ]
            identityHeaders: []
            credentialHeaders: []
          - name: policy:default:route+ip
            policy: default/route
            kinds: [ ip ]
            identityHeaders: []
            credentialHeaders: []
        requestHeaders: { set: [ { name: X-Level, value: listener } ], add: [ { name: X-Level, value: rule } ], remove: [] }
      - { <removed>: [ HTTPRoute default/web 0 ] }
checkpoints:
  - { <same>: [ policy:default:policy+ip ] }
  - gateway: default/main
    name: policy:default:route+ip
    policy: default/route
    exemptPaths: []
    identityHeaders: []
    ip: { deny: [ { address: 192.0.2.8, length: 32 } ] }
backends:
  - gateway: default/main
    name: default/app/80/1ae0dceb5afc
    protocol: http1
    target: { type: service, object: Service default/app, service: default/app, port: 80, portName: "" }
    tuning: { connectMs: 1000 }
  - { <same>: [ policy:default:policy+ip ] }
  - gateway: default/main
    name: policy:default:route+ip
    protocol: http1
    target: { type: checkpoint, object: TrafficPolicy default/route }
  - { <removed>: [ default/app/80 ] }
endpoints:
  - name: default/app/80/1ae0dceb5afc
    service: default/app
    addresses: [ { address: 192.0.2.1, port: 8080 } ]
  - { <removed>: [ default/app/80 ] }
