- <changed>: default/main
  listeners:
    - <changed>: tcp-443
      filter_chains:
        - <changed>: https-443/*
          transport_socket:
            typed_config:
              common_tls_context:
                tls_params:
                  tls_minimum_protocol_version: TLSv1_1
                  tls_maximum_protocol_version: TLSv1_2
                  cipher_suites: [ ECDHE-ECDSA-AES128-GCM-SHA256 ]
    - { <same>: [ tcp-80 ] }
