- <changed>: default/main
  listeners:
    - <changed>: tcp-443
      filter_chains:
        - <changed>: https-443/*
          filters:
            - <changed>: envoy.filters.network.http_connection_manager
              typed_config:
                forward_client_cert_details: SANITIZE_SET
                set_current_client_cert_details: { subject: true, dns: true, uri: true }
          transport_socket:
            typed_config:
              common_tls_context:
                combined_validation_context:
                  default_validation_context: {}
                  validation_context_sds_secret_config: { name: ca:tcp-443, sds_config: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 } }
              require_client_certificate: true
    - { <same>: [ tcp-80 ] }
  secrets: [ { name: ca:tcp-443, content: "[redacted]" }, { <same>: [ tcp-443/*/0 ] } ]
