- <changed>: default/main
  listeners:
    - <changed>: tcp-443
      filter_chains:
        - <changed>: https-443/*
          filters:
            - <changed>: envoy.filters.network.http_connection_manager
              typed_config:
                forward_client_cert_matcher:
                  matcher_list:
                    matchers:
                      - predicate:
                          single_predicate:
                            input: { name: request, typed_config: { "@type": xds.type.matcher.v3.HttpAttributesCelMatchInput } }
                            custom_match:
                              name: verified
                              typed_config:
                                expr_match:
                                  cel_expr_parsed:
                                    expr:
                                      id: "2"
                                      select_expr: { operand: { id: "1", ident_expr: { name: connection } }, field: peer_certificate_valid }
                                "@type": xds.type.matcher.v3.CelMatcher
                        on_match:
                          action:
                            name: describe
                            typed_config:
                              forward_client_cert_details: SANITIZE_SET
                              set_current_client_cert_details: { subject: true, dns: true, uri: true }
                              "@type": envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager.ForwardClientCertConfig
          transport_socket:
            typed_config:
              common_tls_context:
                combined_validation_context:
                  default_validation_context: { trust_chain_verification: ACCEPT_UNTRUSTED }
                  validation_context_sds_secret_config: { name: ca:tcp-443, sds_config: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 } }
              require_client_certificate: false
              disable_stateless_session_resumption: true
              disable_stateful_session_resumption: true
    - { <same>: [ tcp-80 ] }
  secrets: [ { name: ca:tcp-443, content: "[redacted]" }, { <same>: [ tcp-443/*/0 ] } ]
