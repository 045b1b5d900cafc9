- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              route: { cluster: default/app/80/2c98b932216c, hash_policy: [ { header: { header_name: X-User } } ] }
  clusters:
    - { <like>: default/app/80, name: default/app/80/2c98b932216c, lb_policy: MAGLEV }
    - { <removed>: [ default/app/80 ] }
  endpoints:
    - cluster_name: default/app/80/2c98b932216c
      endpoints: [ { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 192.0.2.1, port_value: 8080 } } } } ] } ]
    - { <removed>: [ default/app/80 ] }
