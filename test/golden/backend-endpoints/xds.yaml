- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              route:
                weighted_clusters: { clusters: [ { name: default/app/80, weight: 1 }, { name: default/rolling/80, weight: 1 } ] }
                cluster: <removed>
  clusters: [ { <same>: [ default/app/80 ] }, { <like>: default/app/80, name: default/rolling/80 } ]
  endpoints:
    - <changed>: default/app/80
      endpoints:
        - <changed>: "@0"
          lb_endpoints: [ { <same>: [ "@0" ] }, { endpoint: { address: { socket_address: { address: 2001:db8::1, port_value: 8081 } } } } ]
    - cluster_name: default/rolling/80
      endpoints: [ { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 192.0.2.3, port_value: 8080 } } } } ] } ]
