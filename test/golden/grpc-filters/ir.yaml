virtualHosts:
  - { <same>: [ "*", app.test ] }
  - <changed>: rpc.test
    rules:
      - <changed>: GRPCRoute default/rpc 0@0
        action: { mirrors: [ { backend: default/shadow/80/h2c/mirror, perMillion: 100000 } ] }
        requestHeaders: { set: [ { name: X-Set, value: a } ], add: [ { name: X-Add, value: b } ], remove: [ X-Remove ] }
        responseHeaders: { set: [ { name: X-Set, value: a } ], add: [ { name: X-Add, value: b } ], remove: [ X-Remove ] }
      - <changed>: GRPCRoute default/rpc 0@1
        action: { mirrors: [ { backend: default/shadow/80/h2c/mirror, perMillion: 100000 } ] }
        requestHeaders: { set: [ { name: X-Set, value: a } ], add: [ { name: X-Add, value: b } ], remove: [ X-Remove ] }
        responseHeaders: { set: [ { name: X-Set, value: a } ], add: [ { name: X-Add, value: b } ], remove: [ X-Remove ] }
      - { <same>: [ GRPCRoute default/rpc 0@2 ] }
backends:
  - { <same>: [ default/app/80, default/app/80/h2c ] }
  - gateway: default/main
    name: default/shadow/80/h2c/mirror
    protocol: h2c
    target: { type: service, object: Service default/shadow, service: default/shadow, port: 80, portName: "" }
    isMirror: true
endpoints:
  - { <same>: [ default/app/80, default/app/80/h2c ] }
  - { name: default/shadow/80/h2c/mirror, service: default/shadow, addresses: [] }
