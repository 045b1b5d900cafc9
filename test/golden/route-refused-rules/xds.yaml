- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - <changed>: "*"
          routes:
            - { <same>: [ "@0" ] }
            - match:
                headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ]
                path_separated_prefix: /rewrite
              direct_response: { status: 500 }
              name: HTTPRoute/default/partly/3
            - match:
                headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ]
                path_separated_prefix: /fine
              direct_response: { status: 500 }
              name: HTTPRoute/default/partly/0
            - match:
                headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ]
                path_separated_prefix: /kept
              direct_response: { status: 500 }
              name: HTTPRoute/default/partly/1
            - match:
                headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ]
                path_separated_prefix: /host
              direct_response: { status: 500 }
              name: HTTPRoute/default/partly/2
            - match: { prefix: /, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              direct_response: { status: 500 }
              name: HTTPRoute/default/wholly/0
        - { <same>: [ app_test ] }
