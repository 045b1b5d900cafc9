virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules: [ { <changed>: HTTPRoute default/web 0, action: { shares: [ { <changed>: "@0", backend: other/app/80 } ] } } ]
backends:
  - gateway: default/main
    name: other/app/80
    protocol: http1
    target: { type: service, object: Service other/app, service: other/app, port: 80, portName: "" }
  - { <removed>: [ default/app/80 ] }
endpoints: [ { name: other/app/80, service: other/app, addresses: [] }, { <removed>: [ default/app/80 ] } ]
