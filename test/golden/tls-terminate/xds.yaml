- <changed>: default/main
  listeners:
    - { <same>: [ tcp-80 ] }
    - <changed>: tcp-8443
      filter_chains:
        - <changed>: tcp-8443/*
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
                tls_certificate_sds_secret_configs: [ { name: tcp-8443/*/0, sds_config: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 } } ]
              "@type": envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
          transport_socket_connect_timeout: 15s
        - <changed>: tcp-8443/app.test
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
                tls_certificate_sds_secret_configs: [ { name: tcp-8443/*/0, sds_config: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 } } ]
              "@type": envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
          transport_socket_connect_timeout: 15s
  clusters:
    - { <same>: [ default/app/80 ] }
    - { <like>: default/app/80/tcp-passthrough, name: default/app/80/tcp }
    - { <removed>: [ default/app/80/tcp-passthrough ] }
  endpoints:
    - { <same>: [ default/app/80 ] }
    - cluster_name: default/app/80/tcp
      endpoints: [ { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 192.0.2.1, port_value: 8080 } } } } ] } ]
    - { <removed>: [ default/app/80/tcp-passthrough ] }
  secrets: [ { name: tcp-8443/*/0, content: "[redacted]" } ]
  extensions:
    - { <same>: [ choice:tcp-8443/* ] }
    - <changed>: choice:tcp-8443/app.test
      typed_config:
        on_new_connection: [ { <changed>: "@0", format_string: { text_format_source: { inline_string: default/app/80/tcp } } } ]
    - <same>: [ postern.after_access, postern.before_access, postern.gateway_limit_1s, postern.gateway_limit_3600s, postern.gateway_limit_60s, postern.gateway_limit_86400s, postern.route_limit_1s, postern.route_limit_3600s, postern.route_limit_60s, postern.route_limit_86400s, tcp-8443/*, tcp-8443/app.test ]
