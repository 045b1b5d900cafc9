- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <like>: HTTPRoute/default/web/0
              match: { path_separated_prefix: /admin, prefix: <removed> }
              name: HTTPRoute/default/web/admin
            - match:
                prefix: /
                headers:
                  - name: :path
                    string_match:
                      safe_regex:
                        regex: (?i)[^?]*(?:/|%(?:25)*(?:2f|5c))(?:\.|%(?:25)*2e){2}(?:(?:(?:;|%(?:25)*3b)|(?:/|%(?:25)*(?:2f|5c))|(?:\?|%(?:25)*(?:3f|23|00))|%(?:25)*(?:20|0[9ad])).*)?
                  - name: :path
                    string_match:
                      safe_regex:
                        regex: (?i)[^?]*(?:/|%(?:25)*(?:2f|5c))(?:(?:a|%(?:25)*[46]1)(?:d|%(?:25)*[46]4)(?:m|%(?:25)*[46]d)(?:i|%(?:25)*[46]9)(?:n|%(?:25)*[46]e))(?:\.|%(?:25)*(?:2[0e]|0[9ad]))*(?:(?:(?:;|%(?:25)*3b)|(?:/|%(?:25)*(?:2f|5c))|(?:\?|%(?:25)*(?:3f|23|00))).*)?
                  - { name: :authority, invert_match: true, string_match: { contains: "@" } }
              direct_response: { status: 400 }
              name: HTTPRoute/default/web/admin
            - match:
                prefix: /
                headers:
                  - name: :path
                    string_match:
                      safe_regex:
                        regex: (?i)//+[^/?]+[^?]*(?:/|%(?:25)*(?:2f|5c))(?:(?:a|%(?:25)*[46]1)(?:d|%(?:25)*[46]4)(?:m|%(?:25)*[46]d)(?:i|%(?:25)*[46]9)(?:n|%(?:25)*[46]e))(?:\.|%(?:25)*(?:2[0e]|0[9ad]))*(?:(?:(?:;|%(?:25)*3b)|(?:/|%(?:25)*(?:2f|5c))|(?:\?|%(?:25)*(?:3f|23|00))).*)?
                  - { name: :authority, invert_match: true, string_match: { contains: "@" } }
              direct_response: { status: 400 }
              name: HTTPRoute/default/web/admin
            - <like>: HTTPRoute/default/web/0
              match:
                headers:
                  - name: :path
                    string_match:
                      safe_regex:
                        regex: (?i)(?:(?:(?:\.|%(?:25)*(?:2[0e]|0[9ad]))*(?:(?:;|%(?:25)*3b)[^/?]*)?(?:/|%(?:25)*(?:2f|5c)))+)(?:a|%(?:25)*[46]1)(?:d|%(?:25)*[46]4)(?:m|%(?:25)*[46]d)(?:i|%(?:25)*[46]9)(?:n|%(?:25)*[46]e)(?:\.|%(?:25)*(?:2[0e]|0[9ad]))*(?:(?:(?:;|%(?:25)*3b)|(?:/|%(?:25)*(?:2f|5c))|(?:\?|%(?:25)*(?:3f|23|00))).*)?
                  - { <same>: [ :authority ] }
              name: HTTPRoute/default/web/open
            - match: { prefix: /, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              route: { cluster: default/app/80, timeout: 0s }
              name: HTTPRoute/default/web/open
            - { <removed>: [ HTTPRoute/default/web/0 ] }
