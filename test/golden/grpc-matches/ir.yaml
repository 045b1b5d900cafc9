virtualHosts:
  - { <same>: [ "*", app.test ] }
  - <changed>: rpc.test
    rules:
      - <changed>: GRPCRoute default/rpc 0@0
        match: { path: { value: /shop.Stock }, grpc: { serviceLength: 10 } }
      - <changed>: GRPCRoute default/rpc 0@1
        match:
          path: { type: regex, value: "/(?:shop[.].+)/(?:Get.*)" }
          grpc: { serviceLength: 9, methodLength: 5 }
          also: <removed>
          grpcWeb: <removed>
        cors: <removed>
      - origin: GRPCRoute default/rpc 0
        match: { path: { type: exact, value: /shop.Cart/Add }, grpc: { serviceLength: 9, methodLength: 3 } }
        action: { type: forward, shares: [ { backend: default/app/80/h2c, weight: 1 } ] }
      - origin: GRPCRoute default/rpc 0
        match: { path: { type: regex, value: "/[^/]+/Ping" }, grpc: { serviceLength: 0, methodLength: 4 } }
        action: { type: forward, shares: [ { backend: default/app/80/h2c, weight: 1 } ] }
      - origin: GRPCRoute default/rpc 0
        match:
          path: { type: prefix, value: "" }
          headers: [ { name: tier, type: exact, value: gold } ]
          grpc: { serviceLength: 0, methodLength: 0 }
        action: { type: forward, shares: [ { backend: default/app/80/h2c, weight: 1 } ] }
      - { <like>: GRPCRoute default/rpc 0@1, match: { path: { value: /shop.Stock } } }
      - { <like>: GRPCRoute default/rpc 0@1, match: { path: { type: regex, value: "/(?:shop[.].+)/(?:Get.*)" } } }
      - { <like>: GRPCRoute default/rpc 0@1, match: { path: { type: exact, value: /shop.Cart/Add } } }
      - { <like above>: GRPCRoute default/rpc 0@6, match: { path: { value: "/[^/]+/Ping" } } }
      - { <like>: GRPCRoute default/rpc 0@1, match: { headers: [ { name: tier, type: exact, value: gold } ] } }
      - { <like>: GRPCRoute default/rpc 0@2, match: { path: { value: /shop.Stock } } }
      - { <like>: GRPCRoute default/rpc 0@2, match: { path: { type: regex, value: "/(?:shop[.].+)/(?:Get.*)" } } }
      - { <like>: GRPCRoute default/rpc 0@2, match: { path: { type: exact, value: /shop.Cart/Add } } }
      - { <like above>: GRPCRoute default/rpc 0@11, match: { path: { value: "/[^/]+/Ping" } } }
      - { <same>: [ GRPCRoute default/rpc 0@2 ] }
