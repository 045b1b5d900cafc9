- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - match:
                headers:
                  - { name: :method, string_match: { exact: GET } }
                  - { name: :authority, invert_match: true, string_match: { contains: "@" } }
                path_separated_prefix: /v1.0
              route:
                cluster: default/app/80
                timeout: 0s
                regex_rewrite: { pattern: { regex: ^\Q/v1.0\E/* }, substitution: / }
              response_headers_to_add: [ { header: { key: X-Sure, value: 100%% } } ]
              typed_per_filter_config: { postern.before_rewrite: { config: {}, "@type": envoy.config.route.v3.FilterConfig } }
              name: HTTPRoute/default/web/strip
            - match:
                prefix: /
                headers:
                  - { name: :authority, string_match: { safe_regex: { regex: ".*:[0-9]+" } } }
                  - { name: :authority, invert_match: true, string_match: { contains: "@" } }
              redirect: { response_code: PERMANENT_REDIRECT, scheme_redirect: https, port_redirect: 443 }
              typed_per_filter_config:
                postern.before_access: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
                postern.response_repairs: { name: repair, filter_context: { port: "443" }, "@type": envoy.extensions.filters.http.lua.v3.LuaPerRoute }
              name: HTTPRoute/default/web/1
            - match: { prefix: /, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              redirect: { response_code: PERMANENT_REDIRECT, scheme_redirect: https }
              name: HTTPRoute/default/web/1
            - { <removed>: [ HTTPRoute/default/web/0 ] }
