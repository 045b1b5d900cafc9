virtualHosts:
  - { <same>: [ "*", app.test ] }
  - gateway: default/main
    routeConfiguration: http-80
    origin: Gateway default/main http
    hostname: rpc.test
    ruleMetrics: false
    rules:
      - origin: GRPCRoute default/rpc 0
        match: { path: { type: prefix, value: "" }, grpc: { serviceLength: 0, methodLength: 0 } }
        action: { type: forward, shares: [ { backend: default/app/80/h2c, weight: 1 } ] }
      - origin: GRPCRoute default/rpc 0
        match:
          path: { type: prefix, value: "" }
          also: [ { name: content-type, type: regex, value: application/grpc-web(-text)?(\+proto)? } ]
          grpcWeb: true
        action: { type: forward, shares: [ { backend: default/app/80/h2c, weight: 1 } ] }
        cors:
          origins: [ "*" ]
          methods: [ POST ]
          headers: [ "*" ]
          exposeHeaders: [ grpc-status, grpc-message, grpc-status-details-bin, "*" ]
          credentials: false
          maxAgeSeconds: 600
      - origin: GRPCRoute default/rpc 0
        match: { path: { type: prefix, value: "" }, method: POST, preflight: true }
        action: { type: forward, shares: [ { weight: 1 } ] }
        cors:
          origins: [ "*" ]
          methods: [ POST ]
          headers: [ "*" ]
          exposeHeaders: [ grpc-status, grpc-message, grpc-status-details-bin, "*" ]
          credentials: false
          maxAgeSeconds: 600
backends:
  - { <same>: [ default/app/80 ] }
  - gateway: default/main
    name: default/app/80/h2c
    protocol: h2c
    target: { type: service, object: Service default/app, service: default/app, port: 80, portName: "" }
endpoints:
  - { <same>: [ default/app/80 ] }
  - { name: default/app/80/h2c, service: default/app, addresses: [ { address: 192.0.2.1, port: 8080 } ] }
