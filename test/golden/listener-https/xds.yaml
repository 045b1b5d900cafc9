- <changed>: default/main
  listeners:
    - <like>: tcp-80
      name: tcp-443
      address: { socket_address: { port_value: 443 } }
      filter_chains:
        - <like>: http-80
          filters:
            - <changed>: envoy.filters.network.http_connection_manager
              typed_config:
                stat_prefix: https-443
                rds: { route_config_name: https-443/*/routes }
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
                          443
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
          transport_socket:
            name: envoy.transport_sockets.tls
            typed_config:
              common_tls_context:
                tls_params:
                  ecdh_curves: [ X25519MLKEM768, X25519, P-256, P-384, P-521 ]
                  signature_algorithms:
                    - ecdsa_secp256r1_sha256
                    - rsa_pss_rsae_sha256
                    - rsa_pkcs1_sha256
                    - ecdsa_secp384r1_sha384
                    - rsa_pss_rsae_sha384
                    - rsa_pkcs1_sha384
                    - rsa_pss_rsae_sha512
                    - rsa_pkcs1_sha512
                    - ecdsa_secp521r1_sha512
                    - ed25519
                    - rsa_pkcs1_sha1
                alpn_protocols: [ h2, http/1.1 ]
                tls_certificate_sds_secret_configs: [ { name: tcp-443/*/0, sds_config: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 } } ]
              "@type": envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
          name: https-443/*
          transport_socket_connect_timeout: 15s
        - { <removed>: [ http-80 ] }
      listener_filters:
        - name: envoy.filters.listener.tls_inspector
          typed_config: { "@type": envoy.extensions.filters.listener.tls_inspector.v3.TlsInspector }
    - { <same>: [ tcp-80 ] }
  routes: [ { <same>: [ http-80/routes ] }, { <like>: http-80/routes, name: https-443/*/routes } ]
  secrets: [ { name: tcp-443/*/0, content: "[redacted]" } ]
