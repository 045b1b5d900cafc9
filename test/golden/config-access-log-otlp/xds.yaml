- <changed>: default/main
  listeners:
    - <changed>: tcp-80
      filter_chains:
        - <changed>: http-80
          filters:
            - <changed>: envoy.filters.network.http_connection_manager
              typed_config:
                access_log:
                  - name: envoy.access_loggers.open_telemetry
                    typed_config:
                      attributes:
                        values:
                          - { key: time, value: { string_value: "%START_TIME%" } }
                          - { key: client, value: { string_value: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%" } }
                          - { key: method, value: { string_value: "%REQ(:METHOD)%" } }
                          - key: host
                            value:
                              string_value: '%COALESCE({"operators":[{"command":"FILTER_STATE","param":"postern.host:PLAIN"},{"command":"REQ","param":":AUTHORITY"}]})%'
                          - key: path
                            value:
                              string_value: '%COALESCE({"operators":[{"command":"FILTER_STATE","param":"postern.path:PLAIN"},{"command":"PATH","param":"NQ:PATH"}]})%'
                          - { key: protocol, value: { string_value: "%PROTOCOL%" } }
                          - { key: status, value: { string_value: "%RESPONSE_CODE%" } }
                          - { key: response_flags, value: { string_value: "%RESPONSE_FLAGS%" } }
                          - key: response_details
                            value:
                              string_value: '%COALESCE({"operators":[{"command":"DYNAMIC_METADATA","param":"envoy.filters.http.ext_authz:x-postern-details"},"RESPONSE_CODE_DETAILS"]})%'
                          - { key: route, value: { string_value: "%ROUTE_NAME%" } }
                          - { key: backend, value: { string_value: "%UPSTREAM_CLUSTER%" } }
                          - { key: endpoint, value: { string_value: "%UPSTREAM_HOST%" } }
                          - { key: duration_ms, value: { string_value: "%DURATION%" } }
                          - { key: bytes_received, value: { string_value: "%BYTES_RECEIVED%" } }
                          - { key: bytes_sent, value: { string_value: "%BYTES_SENT%" } }
                          - { key: user_agent, value: { string_value: "%REQ(USER-AGENT)%" } }
                          - { key: request_id, value: { string_value: "%REQ(X-REQUEST-ID)%" } }
                          - { key: user, value: { string_value: "%DYNAMIC_METADATA(envoy.filters.http.ext_authz:x-postern-user)%" } }
                          - key: refused_by
                            value:
                              string_value: "%CEL((string(filter_state['envoy.filters.network.http_connection_manager.local_reply_owner']).contains('+') ? string(filter_state['envoy.filters.network.http_connection_manager.local_reply_owner']) : string(filter_state['envoy.filters.network.http_connection_manager.local_reply_owner']).contains('_limit_') ? request.headers['x-postern-limit-' + string(filter_state['envoy.filters.network.http_connection_manager.local_reply_owner']).split('_')[2]] : xds.route_metadata.filter_metadata.postern[string(filter_state['envoy.filters.network.http_connection_manager.local_reply_owner'])]).split('+')[0])%"
                      resource_attributes: { values: [ { key: service.name, value: { string_value: default/main } } ] }
                      disable_builtin_labels: true
                      formatters:
                        - name: envoy.formatter.cel
                          typed_config:
                            cel_config: { enable_string_conversion: true, enable_string_concat: true, enable_string_functions: true }
                            "@type": envoy.extensions.formatter.cel.v3.Cel
                      grpc_service: { envoy_grpc: { cluster_name: log-collector:default:main, authority: collector } }
                      "@type": envoy.extensions.access_loggers.open_telemetry.v3.OpenTelemetryAccessLogConfig
                  - { <same>: [ envoy.access_loggers.stats, envoy.access_loggers.open_telemetry ] }
  clusters:
    - { <same>: [ default/app/80 ] }
    - <like>: default/app/80
      name: log-collector:default:main
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          explicit_http_config:
            http2_protocol_options: { max_concurrent_streams: 100, initial_stream_window_size: 131072, initial_connection_window_size: 26214400 }
            http_protocol_options: <removed>
  endpoints: [ { <same>: [ default/app/80 ] }, { cluster_name: log-collector:default:main, endpoints: [ {} ] } ]
