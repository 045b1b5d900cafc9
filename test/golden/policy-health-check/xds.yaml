- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes: [ { <changed>: HTTPRoute/default/web/0, route: { cluster: default/app/80/1bb70e49c4b7 } } ]
  clusters:
    - <like>: default/app/80
      name: default/app/80/1bb70e49c4b7
      health_checks:
        - timeout: 1s
          interval: 10s
          unhealthy_threshold: 2
          healthy_threshold: 2
          reuse_connection: false
          http_health_check:
            host: app.default.svc
            path: /healthz
            expected_statuses: [ { start: "200", end: "300" } ]
            retriable_statuses: [ { start: "300", end: "600" } ]
          no_traffic_interval: 10s
      common_lb_config: { healthy_panic_threshold: { value: 1 }, update_merge_window: 0s }
      ignore_health_on_host_removal: true
    - { <removed>: [ default/app/80 ] }
  endpoints:
    - cluster_name: default/app/80/1bb70e49c4b7
      endpoints: [ { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 192.0.2.1, port_value: 8080 } } } } ] } ]
    - { <removed>: [ default/app/80 ] }
