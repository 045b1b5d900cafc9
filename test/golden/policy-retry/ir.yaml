virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        match: { also: [ { name: :method, type: regex, value: POST|PATCH|LOCK } ] }
        action: { shares: [ { <changed>: "@0", backend: default/app/80/retried } ], retry: { attempts: 2, codes: [] } }
        policies: [ default/policy ]
      - origin: HTTPRoute default/web 0
        match: { path: { type: prefix, value: "" } }
        action:
          type: forward
          shares: [ { backend: default/app/80/retried, weight: 1 } ]
          retry: { attempts: 2, codes: [ 502 ] }
        policies: [ default/policy ]
backends:
  - gateway: default/main
    name: default/app/80/retried
    protocol: http1
    target: { type: service, object: Service default/app, service: default/app, port: 80, portName: "" }
    leavesRetries: true
  - { <removed>: [ default/app/80 ] }
endpoints:
  - { name: default/app/80/retried, service: default/app, addresses: [ { address: 192.0.2.1, port: 8080 } ] }
  - { <removed>: [ default/app/80 ] }
