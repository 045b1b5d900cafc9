- <changed>: default/main
  clusters:
    - <changed>: default/app/80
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
            combined_validation_context:
              default_validation_context:
                match_typed_subject_alt_names:
                  - { san_type: DNS, matcher: { exact: inner.test } }
                  - { san_type: URI, matcher: { exact: spiffe://cluster.test/app } }
              validation_context_sds_secret_config:
                name: ca:ConfigMap/default/ca
                sds_config: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
          sni: app.test
          "@type": envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
  secrets: [ { name: ca:ConfigMap/default/ca, content: "[redacted]" } ]
