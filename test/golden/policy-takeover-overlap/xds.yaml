- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              match:
                headers:
                  - { name: :method, string_match: { exact: POST } }
                  - { name: :path, string_match: { safe_regex: { regex: "(?:[\\/])admin(?:[/?].*)?" } } }
                  - { <same>: [ :authority ] }
            - match:
                prefix: /
                headers:
                  - name: :path
                    string_match:
                      safe_regex:
                        regex: (?i)[^?]*(?:/|%(?:25)*(?:2f|5c))(?:\.|%(?:25)*2e){2}(?:(?:(?:;|%(?:25)*3b)|(?:/|%(?:25)*(?:2f|5c))|(?:\?|%(?:25)*(?:3f|23|00))|%(?:25)*(?:20|0[9ad])).*)?
                  - { name: :authority, invert_match: true, string_match: { contains: "@" } }
              direct_response: { status: 400 }
              name: HTTPRoute/default/web/0
            - match:
                headers:
                  - { name: :method, string_match: { safe_regex: { regex: (?i)POST } } }
                  - { name: :path, string_match: { safe_regex: { regex: "(?:[\\/])admin(?:[/?].*)?" } } }
                  - { name: :authority, invert_match: true, string_match: { contains: "@" } }
                path_separated_prefix: /admin
              direct_response: { status: 400 }
              name: HTTPRoute/default/web/0
            - { <same>: [ HTTPRoute/other/newer/0 ] }
            - <like above>: HTTPRoute/default/web/0@0
              match: { headers: [ { <same>: [ :method, :authority ] }, { <removed>: [ :path ] } ] }
