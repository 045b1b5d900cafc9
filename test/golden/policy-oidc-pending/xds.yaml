- <changed>: default/main
  listeners:
    - <like>: policy:default:policy+ip
      name: policy:default:policy+oidc
      filter_chains:
        - <changed>: "@0"
          filters:
            - <changed>: envoy.filters.network.http_connection_manager
              typed_config:
                http_filters:
                  - name: policy:default:policy+oidc
                    config_discovery:
                      config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                      type_urls: [ envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig ]
                  - { <same>: [ envoy.filters.http.router ] }
                  - { <removed>: [ policy:default:policy+ip ] }
    - { <same>: [ tcp-80 ] }
    - { <removed>: [ policy:default:policy+ip ] }
  routes:
    - <changed>: http-80
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              typed_per_filter_config:
                postern.check_0:
                  check_settings:
                    http_service:
                      server_uri: { cluster: policy:default:policy+oidc }
                      authorization_request:
                        headers_to_add:
                          - { <same>: [ "@0", "@1" ] }
                          - { key: x-postern-cookies, value: "%DYNAMIC_METADATA(postern.login_cookies:cookies)%" }
          typed_per_filter_config:
            postern.filters: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
            postern.login_cookies: { name: hide, "@type": envoy.extensions.filters.http.lua.v3.LuaPerRoute }
  clusters:
    - { <same>: [ default/app/80 ] }
    - <like>: policy:default:policy+ip
      name: policy:default:policy+oidc
      load_assignment:
        cluster_name: policy:default:policy+oidc
        endpoints:
          - <changed>: "@0"
            lb_endpoints:
              - <changed>: "@0"
                endpoint: { address: { envoy_internal_address: { server_listener_name: policy:default:policy+oidc } } }
    - { <removed>: [ policy:default:policy+ip ] }
  extensions:
    - <like>: policy:default:policy+ip
      name: policy:default:policy+oidc
      typed_config:
        default_filter_chain: { filters: [ { <same>: [ postern.entrance ] }, { <removed>: [ postern.ip, postern.exit ] } ] }
    - { <same>: [ postern.filters ] }
    - { <removed>: [ policy:default:policy+ip ] }
