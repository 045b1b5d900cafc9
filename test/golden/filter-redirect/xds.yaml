- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              match: { path_separated_prefix: /old, prefix: <removed> }
              redirect:
                host_redirect: new.test
                scheme_redirect: https
                port_redirect: 8443
                regex_rewrite: { pattern: { regex: ^.*$ }, substitution: /new }
              route: <removed>
            - match:
                headers:
                  - { name: :authority, string_match: { safe_regex: { regex: ".*:[0-9]+" } } }
                  - { name: :authority, invert_match: true, string_match: { contains: "@" } }
                path_separated_prefix: /v1
              redirect: { response_code: FOUND, prefix_rewrite: /v2, port_redirect: 80 }
              typed_per_filter_config:
                postern.before_access: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
                postern.response_repairs: { name: repair, filter_context: { port: "80" }, "@type": envoy.extensions.filters.http.lua.v3.LuaPerRoute }
              name: HTTPRoute/default/web/1
            - match:
                headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ]
                path_separated_prefix: /v1
              redirect: { response_code: FOUND, prefix_rewrite: /v2 }
              name: HTTPRoute/default/web/1
  clusters: <removed>
  endpoints: <removed>
