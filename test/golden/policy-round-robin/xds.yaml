- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes: [ { <changed>: HTTPRoute/default/web/0, route: { cluster: default/app/80/63dff5065fac } } ]
  clusters:
    - { <like>: default/app/80, name: default/app/80/63dff5065fac, lb_policy: <removed> }
    - { <removed>: [ default/app/80 ] }
  endpoints:
    - cluster_name: default/app/80/63dff5065fac
      endpoints: [ { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 192.0.2.1, port_value: 8080 } } } } ] } ]
    - { <removed>: [ default/app/80 ] }
