- <changed>: default/main
  listeners:
    - <changed>: tcp-443
      filter_chains:
        - { <same>: [ https-443/* ] }
        - <like>: https-443/*
          transport_socket:
            typed_config:
              common_tls_context:
                custom_tls_certificate_selector:
                  name: envoy.tls.certificate_selectors.on_demand_secret
                  typed_config:
                    config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                    certificate_mapper:
                      name: envoy.tls.certificate_mappers.sni
                      typed_config: { default_value: unused, "@type": envoy.extensions.transport_sockets.tls.cert_mappers.sni.v3.SNI }
                    "@type": envoy.extensions.transport_sockets.tls.cert_selectors.on_demand_secret.v3.Config
                tls_certificate_sds_secret_configs: <removed>
              disable_stateless_session_resumption: true
              disable_stateful_session_resumption: true
          name: https-443/*/by-sni
      filter_chain_matcher:
        matcher_tree:
          input:
            name: input
            typed_config: { "@type": envoy.extensions.matching.common_inputs.network.v3.ServerNameInput }
          custom_match:
            name: matcher
            typed_config:
              domain_matchers:
                - domains: [ app.test ]
                  on_match:
                    action: { name: chain, typed_config: { value: https-443/*/by-sni, "@type": google.protobuf.StringValue } }
              "@type": xds.type.matcher.v3.ServerNameMatcher
        on_no_match: { action: { name: chain, typed_config: { value: https-443/*, "@type": google.protobuf.StringValue } } }
    - { <same>: [ tcp-80 ] }
  clusters:
    - name: certificates:211
      transport_socket:
        name: envoy.transport_sockets.tls
        typed_config:
          common_tls_context:
            custom_tls_certificate_selector:
              name: envoy.tls.certificate_selectors.on_demand_secret
              typed_config:
                config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                certificate_mapper:
                  name: envoy.tls.upstream_certificate_mappers.filter_state_override
                  typed_config:
                    default_value: unused
                    "@type": envoy.extensions.transport_sockets.tls.cert_mappers.filter_state_override.v3.Config
                prefetch_secret_names: [ app.test ]
                "@type": envoy.extensions.transport_sockets.tls.cert_selectors.on_demand_secret.v3.Config
          max_session_keys: 0
          "@type": envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
    - { <same>: [ default/app/80 ] }
  secrets: [ { name: app.test, content: "[redacted]" }, { <same>: [ tcp-443/*/0 ] } ]
