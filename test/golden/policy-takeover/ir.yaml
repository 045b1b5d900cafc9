virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - { <same>: [ HTTPRoute default/web 0 ] }
      - origin: HTTPRoute other/newer 0
        match: { path: { type: prefix, value: /admin } }
        action: { type: forward, shares: [ { backend: other/app/80, weight: 1 } ] }
        yieldsTo: [ { origin: HTTPRoute default/web 0, policy: default/policy } ]
backends:
  - { <same>: [ default/app/80 ] }
  - gateway: default/main
    name: other/app/80
    protocol: http1
    target: { type: service, object: Service other/app, service: other/app, port: 80, portName: "" }
  - { <same>: [ policy:default:policy+ip ] }
endpoints: [ { <same>: [ default/app/80 ] }, { name: other/app/80, service: other/app, addresses: [] } ]
