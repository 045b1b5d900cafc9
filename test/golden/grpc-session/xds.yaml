- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*", app_test ] }
        - <changed>: rpc_test
          routes:
            - <changed>: GRPCRoute/default/rpc/0@0
              typed_per_filter_config:
                postern.after_access: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
                envoy.filters.http.stateful_session:
                  stateful_session:
                    session_state:
                      name: envoy.http.stateful_session.header
                      typed_config: { name: X-Session, "@type": envoy.extensions.http.stateful_session.header.v3.HeaderBasedSessionState }
                  "@type": envoy.extensions.filters.http.stateful_session.v3.StatefulSessionPerRoute
            - <changed>: GRPCRoute/default/rpc/0@1
              typed_per_filter_config:
                envoy.filters.http.stateful_session:
                  stateful_session:
                    session_state:
                      name: envoy.http.stateful_session.header
                      typed_config: { name: X-Session, "@type": envoy.extensions.http.stateful_session.header.v3.HeaderBasedSessionState }
                  "@type": envoy.extensions.filters.http.stateful_session.v3.StatefulSessionPerRoute
            - { <same>: [ GRPCRoute/default/rpc/0@2 ] }
