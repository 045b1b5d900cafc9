- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              route: { cluster: default/app/80/3ad625f79ee1, idle_timeout: 60s }
  clusters:
    - <like>: default/app/80
      name: default/app/80/3ad625f79ee1
      connect_timeout: 2s
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions: { common_http_protocol_options: { idle_timeout: 30s } }
    - { <removed>: [ default/app/80 ] }
  endpoints:
    - cluster_name: default/app/80/3ad625f79ee1
      endpoints: [ { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 192.0.2.1, port_value: 8080 } } } } ] } ]
    - { <removed>: [ default/app/80 ] }
