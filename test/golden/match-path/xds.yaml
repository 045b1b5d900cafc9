- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - match: { path: /exact, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              route: { cluster: default/app/80, timeout: 0s }
              name: HTTPRoute/default/web/2
            - match:
                headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ]
                safe_regex: { regex: "/items/[0-9]+" }
              route: { cluster: default/app/80, timeout: 0s }
              name: HTTPRoute/default/web/1
            - { <changed>: HTTPRoute/default/web/0, match: { path_separated_prefix: /prefix, prefix: <removed> } }
