- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*", app_test ] }
        - <changed>: rpc_test
          routes:
            - { <changed>: GRPCRoute/default/rpc/0@0, direct_response: { status: 503 }, route: <removed> }
            - <changed>: GRPCRoute/default/rpc/0@1
              match:
                headers: [ { <same>: [ content-type, :authority ] }, { name: origin, string_match: { safe_regex: { regex: .+ } } } ]
              direct_response: { status: 503 }
              response_headers_to_add:
                - header: { key: access-control-allow-origin, value: "%REQ(origin)%" }
                  append_action: OVERWRITE_IF_EXISTS_OR_ADD
                - { header: { key: access-control-allow-credentials }, append_action: OVERWRITE_IF_EXISTS_OR_ADD }
                - header: { key: access-control-expose-headers, value: "grpc-status, grpc-message, grpc-status-details-bin, *" }
                  append_action: OVERWRITE_IF_EXISTS_OR_ADD
              route: <removed>
            - { <like>: GRPCRoute/default/rpc/0@1, direct_response: { status: 503 }, route: <removed> }
            - { <same>: [ GRPCRoute/default/rpc/0@2 ] }
  clusters: [ { <same>: [ default/app/80 ] }, { <removed>: [ default/app/80/h2c ] } ]
  endpoints: [ { <same>: [ default/app/80 ] }, { <removed>: [ default/app/80/h2c ] } ]
