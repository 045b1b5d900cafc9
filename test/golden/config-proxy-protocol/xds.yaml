- <changed>: default/main
  listeners:
    - <changed>: tcp-80
      filter_chains:
        - <changed>: http-80
          filter_chain_match:
            direct_source_prefix_ranges: [ { address_prefix: 198.51.100.0, prefix_len: 24 }, { address_prefix: ::ffff:198.51.100.0, prefix_len: 120 } ]
      listener_filters:
        - name: envoy.filters.listener.proxy_protocol
          typed_config: { "@type": envoy.extensions.filters.listener.proxy_protocol.v3.ProxyProtocol }
