- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*", app_test ] }
        - <changed>: rpc_test
          routes:
            - <changed>: GRPCRoute/default/rpc/0@0
              match: { path_separated_prefix: /shop.Stock, prefix: <removed> }
            - <changed>: GRPCRoute/default/rpc/0@1
              match:
                headers: [ { <same>: [ :authority ] }, { <removed>: [ content-type ] } ]
                grpc: {}
                safe_regex: { regex: "/(?:shop[.].+)/(?:Get.*)" }
                prefix: <removed>
              typed_per_filter_config: <removed>
            - match:
                path: /shop.Cart/Add
                headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ]
                grpc: {}
              route: { cluster: default/app/80/h2c, timeout: 0s }
              name: GRPCRoute/default/rpc/0
            - match:
                headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ]
                grpc: {}
                safe_regex: { regex: "/[^/]+/Ping" }
              route: { cluster: default/app/80/h2c, timeout: 0s }
              name: GRPCRoute/default/rpc/0
            - match:
                prefix: /
                headers:
                  - { name: tier, string_match: { exact: gold } }
                  - { name: :authority, invert_match: true, string_match: { contains: "@" } }
                grpc: {}
              route: { cluster: default/app/80/h2c, timeout: 0s }
              name: GRPCRoute/default/rpc/0
            - { <like>: GRPCRoute/default/rpc/0@1, match: { path_separated_prefix: /shop.Stock, prefix: <removed> } }
            - <like>: GRPCRoute/default/rpc/0@1
              match: { safe_regex: { regex: "/(?:shop[.].+)/(?:Get.*)" }, prefix: <removed> }
            - { <like>: GRPCRoute/default/rpc/0@1, match: { path: /shop.Cart/Add, prefix: <removed> } }
            - { <like above>: GRPCRoute/default/rpc/0@6, match: { safe_regex: { regex: "/[^/]+/Ping" } } }
            - <like>: GRPCRoute/default/rpc/0@1
              match: { headers: [ { name: tier, string_match: { exact: gold } }, { <same>: [ content-type, :authority ] } ] }
            - { <like>: GRPCRoute/default/rpc/0@2, match: { path_separated_prefix: /shop.Stock, prefix: <removed> } }
            - <like>: GRPCRoute/default/rpc/0@2
              match: { safe_regex: { regex: "/(?:shop[.].+)/(?:Get.*)" }, prefix: <removed> }
            - { <like>: GRPCRoute/default/rpc/0@2, match: { path: /shop.Cart/Add, prefix: <removed> } }
            - { <like above>: GRPCRoute/default/rpc/0@11, match: { safe_regex: { regex: "/[^/]+/Ping" } } }
            - { <same>: [ GRPCRoute/default/rpc/0@2 ] }
