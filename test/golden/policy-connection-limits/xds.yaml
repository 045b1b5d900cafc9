- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes: [ { <changed>: HTTPRoute/default/web/0, route: { cluster: default/app/80/6b31bc3f9e45 } } ]
  clusters:
    - <like>: default/app/80
      name: default/app/80/6b31bc3f9e45
      circuit_breakers: { thresholds: [ { <changed>: "@0", max_connections: 10, max_pending_requests: 20, max_requests: 30 } ] }
    - { <removed>: [ default/app/80 ] }
  endpoints:
    - cluster_name: default/app/80/6b31bc3f9e45
      endpoints: [ { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 192.0.2.1, port_value: 8080 } } } } ] } ]
    - { <removed>: [ default/app/80 ] }
