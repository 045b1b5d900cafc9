- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes: [ { <changed>: HTTPRoute/default/web/0, route: { cluster: default/app/80/fc888aba0c8d } } ]
  clusters:
    - <like>: default/app/80
      name: default/app/80/fc888aba0c8d
      outlier_detection:
        consecutive_5xx: 3
        interval: 1s
        base_ejection_time: 10s
        max_ejection_percent: 30
        enforcing_success_rate: 0
        max_ejection_time: 100s
        successful_active_health_check_uneject_host: false
      common_lb_config: { healthy_panic_threshold: { value: 1 }, update_merge_window: 0s }
    - { <removed>: [ default/app/80 ] }
  endpoints:
    - cluster_name: default/app/80/fc888aba0c8d
      endpoints: [ { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 192.0.2.1, port_value: 8080 } } } } ] } ]
    - { <removed>: [ default/app/80 ] }
