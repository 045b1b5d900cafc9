- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes: [ { <changed>: HTTPRoute/default/web/0, route: { cluster: default/app/80/unverified } } ]
  clusters:
    - <like>: default/app/80
      name: default/app/80/unverified
      transport_socket:
        name: envoy.transport_sockets.tls
        typed_config:
          common_tls_context:
            tls_params:
              tls_maximum_protocol_version: TLSv1_3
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
            alpn_protocols: [ http/1.1 ]
          "@type": envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
    - { <removed>: [ default/app/80 ] }
  endpoints:
    - cluster_name: default/app/80/unverified
      endpoints: [ { lb_endpoints: [ { endpoint: { address: { socket_address: { address: 192.0.2.1, port_value: 8080 } } } } ] } ]
    - { <removed>: [ default/app/80 ] }
