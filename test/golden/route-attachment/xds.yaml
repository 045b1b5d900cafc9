- <changed>: default/main
  listeners:
    - { <same>: [ tcp-80 ] }
    - <like>: tcp-80
      name: tcp-81
      address: { socket_address: { port_value: 81 } }
      filter_chains:
        - <like>: http-80
          filters:
            - <changed>: envoy.filters.network.http_connection_manager
              typed_config: { stat_prefix: http-81, rds: { route_config_name: http-81/routes } }
          name: http-81
        - { <removed>: [ http-80 ] }
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - <like>: "*"
          name: "*_example_com"
          domains: [ "*.example.com", "*.example.com." ]
          routes:
            - { <same>: [ "@0" ] }
            - match: { prefix: /, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              direct_response: { status: 500 }
              name: HTTPRoute/default/both/0
        - { <removed>: [ "*", app_test ] }
    - <like>: http-80/routes
      name: http-81/routes
      virtual_hosts:
        - <changed>: "*"
          routes:
            - { <same>: [ "@0" ] }
            - match: { prefix: /, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              direct_response: { status: 500 }
              name: HTTPRoute/team/selected/0
        - { <removed>: [ app_test ] }
  clusters: <removed>
  endpoints: <removed>
