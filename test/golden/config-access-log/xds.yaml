- <changed>: default/main
  listeners:
    - <changed>: tcp-80
      filter_chains:
        - <changed>: http-80
          filters:
            - <changed>: envoy.filters.network.http_connection_manager
              typed_config:
                access_log:
                  - name: envoy.access_loggers.stdout
                    typed_config:
                      log_format:
                        json_format:
                          time: "%START_TIME%"
                          client: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"
                          method: "%REQ(:METHOD)%"
                          host: '%COALESCE({"operators":[{"command":"FILTER_STATE","param":"postern.host:PLAIN"},{"command":"REQ","param":":AUTHORITY"}]})%'
                          path: '%COALESCE({"operators":[{"command":"FILTER_STATE","param":"postern.path:PLAIN"},{"command":"PATH","param":"NQ:PATH"}]})%'
                          protocol: "%PROTOCOL%"
                          status: "%RESPONSE_CODE%"
                          response_flags: "%RESPONSE_FLAGS%"
                          response_details: '%COALESCE({"operators":[{"command":"DYNAMIC_METADATA","param":"envoy.filters.http.ext_authz:x-postern-details"},"RESPONSE_CODE_DETAILS"]})%'
                          route: "%ROUTE_NAME%"
                          backend: "%UPSTREAM_CLUSTER%"
                          endpoint: "%UPSTREAM_HOST%"
                          duration_ms: "%DURATION%"
                          bytes_received: "%BYTES_RECEIVED%"
                          bytes_sent: "%BYTES_SENT%"
                          request_id: "%REQ(X-REQUEST-ID)%"
                          user: "%DYNAMIC_METADATA(envoy.filters.http.ext_authz:x-postern-user)%"
                          refused_by: "%CEL((string(filter_state['envoy.filters.network.http_connection_manager.local_reply_owner']).contains('+') ? string(filter_state['envoy.filters.network.http_connection_manager.local_reply_owner']) : string(filter_state['envoy.filters.network.http_connection_manager.local_reply_owner']).contains('_limit_') ? request.headers['x-postern-limit-' + string(filter_state['envoy.filters.network.http_connection_manager.local_reply_owner']).split('_')[2]] : xds.route_metadata.filter_metadata.postern[string(filter_state['envoy.filters.network.http_connection_manager.local_reply_owner'])]).split('+')[0])%"
                          query: "%QUERY_PARAMS(ORIG)%"
                          request_header.x-tier: "%REQ(x-tier)%"
                          response_header.x-cache: "%RESP(x-cache)%"
                        formatters:
                          - name: envoy.formatter.cel
                            typed_config:
                              cel_config: { enable_string_conversion: true, enable_string_concat: true, enable_string_functions: true }
                              "@type": envoy.extensions.formatter.cel.v3.Cel
                      "@type": envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                  - { <same>: [ envoy.access_loggers.stats, envoy.access_loggers.open_telemetry ] }
