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
                  - name: :path
                    string_match:
                      safe_regex:
                        regex: (?i)[^?]*(?:/|%(?:25)*(?:2f|5c))(?:\.|%(?:25)*2e){2}(?:(?:(?:;|%(?:25)*3b)|(?:/|%(?:25)*(?:2f|5c))|(?:\?|%(?:25)*(?:3f|23|00))|%(?:25)*(?:20|0[9ad])).*)?
                  - { <same>: [ :authority ] }
              direct_response: { status: 400 }
              route: <removed>
              request_headers_to_remove: <removed>
              typed_per_filter_config: <removed>
            - match:
                headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ]
                path_separated_prefix: /open
              route: { cluster: default/app/80, timeout: 0s }
              request_headers_to_remove: [ x-user ]
              name: HTTPRoute/default/open/0
            - <like>: HTTPRoute/default/web/0
              typed_per_filter_config:
                postern.access_1:
                  filter_chain:
                    filters:
                      - { <same>: [ default/policy+basicAuth/postern.started ] }
                      - name: default/policy+basicAuth/postern.identity
                        typed_config:
                          mutations: { request_mutations: [ { remove: x-user } ] }
                          "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
                      - <changed>: default/policy+basicAuth/postern.basic_auth
                        typed_config: { forward_username_header: X-User }
                      - <changed>: default/policy+basicAuth/postern.basic_auth_user
                        typed_config: { request_rules: [ { <changed>: "@0", header: X-User, remove: <removed> } ] }
                      - { <same>: [ default/policy+basicAuth/postern.passed ] }
          typed_per_filter_config: { postern.trailers: { mutations: { request_trailers_mutations: [ { remove: x-user }, { <same>: [ "@0" ] } ] } } }
