- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              response_headers_to_add:
                - { header: { key: x-postern-flags, value: "%RESPONSE_FLAGS%" }, append_action: OVERWRITE_IF_EXISTS_OR_ADD }
              typed_per_filter_config:
                postern.before_access: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
                postern.after_access: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
                postern.response_repairs:
                  name: repair
                  filter_context: { cookie: session }
                  "@type": envoy.extensions.filters.http.lua.v3.LuaPerRoute
                envoy.filters.http.stateful_session:
                  stateful_session:
                    session_state:
                      name: envoy.http.stateful_session.cookie
                      typed_config:
                        cookie: { name: session, ttl: 0s, path: / }
                        "@type": envoy.extensions.http.stateful_session.cookie.v3.CookieBasedSessionState
                  "@type": envoy.extensions.filters.http.stateful_session.v3.StatefulSessionPerRoute
                postern.retry_budget: { name: spent, "@type": envoy.extensions.filters.http.lua.v3.LuaPerRoute }
  clusters:
    - <changed>: default/app/80/retried
      circuit_breakers:
        thresholds:
          - <changed>: "@0"
            retry_budget: { budget_percent: { value: 30 }, min_retry_concurrency: 5, budget_interval: 10s }
