- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*", app_test ] }
        - name: newer_test
          domains: [ newer.test, newer.test. ]
          routes:
            - match: { prefix: /, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              direct_response: { status: 500 }
              name: HTTPRoute/default/newer/0
          request_body_buffer_limit: "1048576"
