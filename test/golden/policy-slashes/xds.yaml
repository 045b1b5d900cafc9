- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - match:
                prefix: /
                headers:
                  - { name: :path, string_match: { safe_regex: { regex: "(?i)[^?]*(?://|%2f|%5c).*" } } }
                  - { name: :authority, invert_match: true, string_match: { contains: "@" } }
              direct_response: { status: 400, body: { inline_string: "This route takes no path with these repeated or escaped slashes.\n" } }
              typed_per_filter_config:
                postern.before_access: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
                postern.slashes:
                  name: clean
                  filter_context: { merge: true, decode: false }
                  "@type": envoy.extensions.filters.http.lua.v3.LuaPerRoute
              name: HTTPRoute/default/web/0
            - { <same>: [ HTTPRoute/default/web/0 ] }
          typed_per_filter_config:
            postern.before_access: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
            postern.size_limit: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
            postern.after_access: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
