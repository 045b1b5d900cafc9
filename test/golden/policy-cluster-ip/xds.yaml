- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes: [ { <changed>: HTTPRoute/default/web/0, route: { cluster: default/app/80/cluster-ip } } ]
  clusters:
    - <like>: default/app/80
      name: default/app/80/cluster-ip
      load_assignment:
        cluster_name: default/app/80/cluster-ip
        endpoints: [ { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 192.0.2.80, port_value: 80 } } } } ] } ]
      cluster_type:
        name: envoy.cluster.dns
        typed_config:
          dns_lookup_family: ALL
          all_addresses_in_single_endpoint: true
          "@type": envoy.extensions.clusters.dns.v3.DnsCluster
      wait_for_warm_on_init: false
      type: <removed>
      eds_cluster_config: <removed>
    - { <removed>: [ default/app/80 ] }
  endpoints: <removed>
