- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              typed_per_filter_config:
                postern.access_1:
                  filter_chain:
                    filters:
                      - { <same>: [ default/policy+ip/postern.started ] }
                      - name: default/policy+ip/postern.exemption
                        typed_config:
                          default_source_code: <lua>
                          clear_route_cache: false
                          filter_context: { policy: policy:default:policy+ip, exempt: [ /healthz ], loginPaths: [], limits: [] }
                          shared_vm_id: postern
                          "@type": envoy.extensions.filters.http.lua.v3.Lua
                      - <changed>: default/policy+ip/postern.ip
                        typed_config:
                          rules:
                            policies:
                              policy:
                                principals:
                                  - <changed>: "@0"
                                    or_ids:
                                      ids:
                                        - sourced_metadata:
                                            metadata_matcher: { filter: postern.exempt, path: [ { key: policy:default:policy+ip } ], value: { bool_match: true } }
                                        - and_ids:
                                            ids:
                                              - or_ids:
                                                  ids:
                                                    - { remote_ip: { address_prefix: 192.0.2.0, prefix_len: 24 } }
                                                    - { remote_ip: { address_prefix: ::ffff:192.0.2.0, prefix_len: 120 } }
                                              - not_id:
                                                  or_ids:
                                                    ids:
                                                      - { remote_ip: { address_prefix: 192.0.2.7, prefix_len: 32 } }
                                                      - { remote_ip: { address_prefix: "::", prefix_len: 128 } }
                                                      - { remote_ip: { address_prefix: ::ffff:192.0.2.7, prefix_len: 128 } }
                                    and_ids: <removed>
                      - { <same>: [ default/policy+ip/postern.passed ] }
