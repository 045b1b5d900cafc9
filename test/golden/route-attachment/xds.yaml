- <changed>: default/main
  listeners:
    - { <same>: [ tcp-80 ] }
    - <like>: tcp-80
      name: tcp-81
      address: { socket_address: { port_value: 81 } }
      filter_chains:
        - <like>: http-80
          filters:
            - <changed>: envoy.filters.network.http_connection_manager
              typed_config:
                stat_prefix: http-81
                rds: { route_config_name: http-81/routes }
                access_log:
                  - { <same>: [ envoy.access_loggers.stats ] }
                  - <changed>: envoy.access_loggers.open_telemetry
                    typed_config:
                      body:
                        string_value: |-
                          %START_TIME(%s%3f)%
                          %DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%
                          %REQ(:METHOD):32%
                          %REQ(X-FORWARDED-PROTO):8%
                          %COALESCE({"operators":[{"command":"FILTER_STATE","param":"postern.host:PLAIN"},{"command":"REQ","param":":AUTHORITY"}]}):300%
                          81
                          %COALESCE({"operators":[{"command":"FILTER_STATE","param":"postern.path:PLAIN"},{"command":"PATH","param":"NQ:PATH"}]}):1024%
                          %REQ(X-REQUEST-ID):64%
                          %RESPONSE_CODE%
                          %GRPC_STATUS_NUMBER%
                          %DURATION%
                          %RESPONSE_FLAGS%
                          %COALESCE({"operators":[{"command":"DYNAMIC_METADATA","param":"envoy.filters.http.ext_authz:x-postern-details"},"RESPONSE_CODE_DETAILS"]})%
                          %ROUTE_NAME%
                          %UPSTREAM_CLUSTER_RAW%
                          %UPSTREAM_HOST%
                          %CEL((string(filter_state['envoy.filters.network.http_connection_manager.local_reply_owner']).contains('+') ? string(filter_state['envoy.filters.network.http_connection_manager.local_reply_owner']) : string(filter_state['envoy.filters.network.http_connection_manager.local_reply_owner']).contains('_limit_') ? request.headers['x-postern-limit-' + string(filter_state['envoy.filters.network.http_connection_manager.local_reply_owner']).split('_')[2]] : xds.route_metadata.filter_metadata.postern[string(filter_state['envoy.filters.network.http_connection_manager.local_reply_owner'])]).split('+')[0])%
                          %UPSTREAM_TRANSPORT_FAILURE_REASON%
          name: http-81
        - { <removed>: [ http-80 ] }
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - <like>: "*"
          name: "*_example_com"
          domains: [ "*.example.com", "*.example.com." ]
          routes:
            - { <same>: [ "@0" ] }
            - match: { prefix: /, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              direct_response: { status: 500 }
              name: HTTPRoute/default/both/0
        - { <removed>: [ "*", app_test ] }
    - <like>: http-80/routes
      name: http-81/routes
      virtual_hosts:
        - <changed>: "*"
          routes:
            - { <same>: [ "@0" ] }
            - match: { prefix: /, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              direct_response: { status: 500 }
              name: HTTPRoute/team/selected/0
        - { <removed>: [ app_test ] }
  clusters: <removed>
  endpoints: <removed>
