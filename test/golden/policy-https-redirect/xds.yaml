- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - <changed>: "*"
          routes:
            - { <same>: [ "@0" ] }
            - match: { prefix: /, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              direct_response: { status: 404 }
              name: Gateway/default/main/http
        - <changed>: app_test
          routes:
            - match:
                prefix: /
                headers:
                  - { name: :authority, string_match: { safe_regex: { regex: ".*:[0-9]+" } } }
                  - { name: x-forwarded-proto, string_match: { exact: http } }
                  - { name: :path, invert_match: true, string_match: { prefix: /.well-known/acme-challenge/ } }
                  - { name: :authority, invert_match: true, string_match: { contains: "@" } }
              redirect: { scheme_redirect: https, port_redirect: 443 }
              typed_per_filter_config:
                postern.before_access: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
                postern.response_repairs: { name: repair, filter_context: { port: "443" }, "@type": envoy.extensions.filters.http.lua.v3.LuaPerRoute }
              name: HTTPRoute/default/web/0
            - match:
                prefix: /
                headers:
                  - { name: x-forwarded-proto, string_match: { exact: http } }
                  - { name: :path, invert_match: true, string_match: { prefix: /.well-known/acme-challenge/ } }
                  - { name: :authority, invert_match: true, string_match: { contains: "@" } }
              redirect: { scheme_redirect: https }
              name: HTTPRoute/default/web/0
            - { <same>: [ HTTPRoute/default/web/0 ] }
    - <changed>: https-443/*/routes
      virtual_hosts:
        - <changed>: "*"
          routes:
            - { <same>: [ "@0" ] }
            - match: { prefix: /, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              direct_response: { status: 404 }
              name: Gateway/default/main/https
        - { <same>: [ app_test ] }
