- <changed>: default/main
  extensions:
    - <changed>: choice:tcp-5432/*
      typed_config:
        on_new_connection:
          - <changed>: "@1"
            object_key: postern.network24
            format_string: { text_format_source: { inline_string: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT(24)%" } }
            factory_key: envoy.string
          - object_key: postern.network120
            format_string: { text_format_source: { inline_string: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT(120)%" } }
            factory_key: envoy.string
          - object_key: postern.network32
            format_string: { text_format_source: { inline_string: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT(32)%" } }
            factory_key: envoy.string
          - object_key: postern.network128
            format_string: { text_format_source: { inline_string: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT(128)%" } }
            factory_key: envoy.string
          - object_key: postern.list0
            format_string:
              text_format_source:
                inline_string: "%CEL(filter_state['postern.network24'] in [b'192.0.2.0/24'] || filter_state['postern.network120'] in [b'::ffff:192.0.2.0/120'])%"
            factory_key: envoy.string
          - object_key: postern.list1
            format_string:
              text_format_source:
                inline_string: "%CEL(filter_state['postern.network32'] in [b'192.0.2.7/32'] || filter_state['postern.network128'] in [b'::ffff:192.0.2.7/128'])%"
            factory_key: envoy.string
          - { <same>: [ "@0" ] }
          - object_key: envoy.tcp_proxy.cluster
            format_string:
              text_format_source:
                inline_string: "%CEL(filter_state['postern.list0'] == b'true' && filter_state['postern.list1'] == b'false' ? (filter_state['postern.draw'] < b'c0000000' ? 'default/app/80/tcp' : 'default/canary/80/tcp') : 'invalid-backend')%"
    - <same>: [ postern.after_access, postern.before_access, postern.gateway_limit_1s, postern.gateway_limit_3600s, postern.gateway_limit_60s, postern.gateway_limit_86400s, postern.route_limit_1s, postern.route_limit_3600s, postern.route_limit_60s, postern.route_limit_86400s ]
    - { <changed>: tcp-5432/*, typed_config: { idle_timeout: 600s } }
