- <changed>: default/main
  listeners:
    - name: directory-443
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                stat_prefix: directory-443
                rds:
                  config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                  route_config_name: directory-443
                http_filters:
                  - name: envoy.filters.http.router
                    typed_config: { "@type": envoy.extensions.filters.http.router.v3.Router }
                http_protocol_options: { enable_trailers: true, allow_custom_methods: true }
                generate_request_id: false
                proxy_100_continue: true
                upgrade_configs: [ { upgrade_type: websocket } ]
                max_request_headers_kb: 8192
                preserve_external_request_id: true
                server_header_transformation: PASS_THROUGH
                common_http_protocol_options: { max_headers_count: 20000 }
                "@type": envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
      internal_listener: {}
    - <changed>: tcp-443
      filter_chains:
        - { <same>: [ https-443/* ] }
        - <like>: https-443/*
          filter_chain_match: { server_names: [ admin.test, admin.test. ] }
          filters:
            - <changed>: envoy.filters.network.http_connection_manager
              typed_config: { rds: { route_config_name: https-443/admin.test } }
          transport_socket:
            typed_config:
              common_tls_context:
                tls_certificate_sds_secret_configs:
                  - name: tcp-443/admin.test/0
                    sds_config: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                  - { <removed>: [ tcp-443/*/0 ] }
          name: https-443/admin.test
    - { <same>: [ tcp-80 ] }
  routes:
    - name: directory-443
      virtual_hosts:
        - name: directory-443
          domains: [ "*", admin.test, admin.test. ]
          routes: [ { match: { prefix: / }, direct_response: { status: 421 } } ]
      ignore_port_in_host_matching: true
    - { <same>: [ http-80 ] }
    - <changed>: https-443/*
      virtual_hosts:
        - { <same>: [ "*" ] }
        - name: admin_test
          domains: [ admin.test, admin.test. ]
          routes:
            - match: { prefix: /, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              direct_response: { status: 404 }
              name: Gateway/default/main/https
          typed_per_filter_config:
            postern.filters: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
            postern.ceded: { name: check, "@type": envoy.extensions.filters.http.lua.v3.LuaPerRoute }
          request_body_buffer_limit: "1048576"
        - { <same>: [ app_test ] }
    - <like above>: https-443/*
      name: https-443/admin.test
      virtual_hosts:
        - <changed>: "*"
          routes:
            - { <same>: [ "@0" ] }
            - match: { prefix: /, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              route: { cluster: directory-443 }
              name: Gateway/default/main/https
        - { <changed>: admin_test, routes: <removed>, typed_per_filter_config: <removed> }
        - { <removed>: [ app_test ] }
  clusters:
    - { <same>: [ default/app/80 ] }
    - name: directory-443
      load_assignment:
        cluster_name: directory-443
        endpoints:
          - lb_endpoints: [ { endpoint: { address: { envoy_internal_address: { server_listener_name: directory-443 } } } } ]
  secrets: [ { <same>: [ tcp-443/*/0 ] }, { name: tcp-443/admin.test/0, content: "[redacted]" } ]
