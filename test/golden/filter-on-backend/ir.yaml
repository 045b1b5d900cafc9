virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        match: { upTo: 900000 }
        action: { shares: [ { <changed>: "@0", weight: 9 } ] }
      - origin: HTTPRoute default/web 0
        match: { path: { type: prefix, value: "" } }
        action: { type: forward, shares: [ { backend: default/canary/80, weight: 1 } ], hostname: canary.test }
        requestHeaders: { set: [ { name: X-Set, value: a } ], add: [ { name: X-Add, value: b } ], remove: [ X-Remove ] }
backends:
  - { <same>: [ default/app/80 ] }
  - gateway: default/main
    name: default/canary/80
    protocol: http1
    target: { type: service, object: Service default/canary, service: default/canary, port: 80, portName: "" }
endpoints: [ { <same>: [ default/app/80 ] }, { name: default/canary/80, service: default/canary, addresses: [] } ]
