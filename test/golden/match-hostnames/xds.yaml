- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - <changed>: "*"
          routes:
            - { <same>: [ "@0" ] }
            - match:
                headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ]
                path_separated_prefix: /any
              route: { cluster: default/app/80, timeout: 0s }
              name: HTTPRoute/default/hostless/0
        - <like above>: "*"
          name: "*_test"
          domains: [ "*.test", "*.test." ]
          routes:
            - { <same>: [ "@0" ] }
            - match:
                headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ]
                path_separated_prefix: /wildcard
              route: { cluster: default/app/80, timeout: 0s }
              name: HTTPRoute/default/wildcard/0
            - { <same>: [ HTTPRoute/default/hostless/0 ] }
        - <changed>: app_test
          routes:
            - { <changed>: HTTPRoute/default/web/0, match: { path_separated_prefix: /app, prefix: <removed> } }
            - match:
                headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ]
                path_separated_prefix: /wildcard
              route: { cluster: default/app/80, timeout: 0s }
              name: HTTPRoute/default/wildcard/0
            - match:
                headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ]
                path_separated_prefix: /any
              route: { cluster: default/app/80, timeout: 0s }
              name: HTTPRoute/default/hostless/0
