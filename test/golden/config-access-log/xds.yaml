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
                          host: "%REQ(:AUTHORITY)%"
                          path: "%PATH(NQ:ORIG_OR_PATH)%"
                          protocol: "%PROTOCOL%"
                          status: "%RESPONSE_CODE%"
                          response_flags: "%RESPONSE_FLAGS%"
                          response_details: "%RESPONSE_CODE_DETAILS%"
                          route: "%ROUTE_NAME%"
                          backend: "%UPSTREAM_CLUSTER%"
                          endpoint: "%UPSTREAM_HOST%"
                          duration_ms: "%DURATION%"
                          bytes_received: "%BYTES_RECEIVED%"
                          bytes_sent: "%BYTES_SENT%"
                          request_id: "%REQ(X-REQUEST-ID)%"
                          query: "%QUERY_PARAMS(ORIG)%"
                          request_header.x-tier: "%REQ(x-tier)%"
                          response_header.x-cache: "%RESP(x-cache)%"
                      "@type": envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
