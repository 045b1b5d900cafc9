- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              typed_per_filter_config:
                postern.before_access: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
                postern.response_repairs: { name: repair, filter_context: { cors: true }, "@type": envoy.extensions.filters.http.lua.v3.LuaPerRoute }
                envoy.filters.http.cors:
                  allow_origin_string_match: [ { exact: https://shop.test }, { safe_regex: { regex: https://.+\.shop\.test } } ]
                  allow_methods: GET, PUT
                  allow_headers: X-Token
                  expose_headers: X-Total
                  max_age: "600"
                  allow_credentials: true
                  forward_not_matching_preflights: false
                  "@type": envoy.extensions.filters.http.cors.v3.CorsPolicy
