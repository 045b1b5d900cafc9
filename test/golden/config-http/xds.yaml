- <changed>: default/main
  listeners:
    - <changed>: tcp-80
      filter_chains:
        - <changed>: http-80
          filters:
            - <changed>: envoy.filters.network.http_connection_manager
              typed_config:
                http_protocol_options: { accept_http_10: true, default_host_for_http_10: app.test }
                upgrade_configs: [ { <same>: [ "@0" ] }, { upgrade_type: spdy/3.1 } ]
                merge_slashes: true
                common_http_protocol_options: { headers_with_underscores_action: REJECT_REQUEST }
                path_with_escaped_slashes_action: REJECT_REQUEST
                proxy_100_continue: <removed>
