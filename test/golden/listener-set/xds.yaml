- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*", app_test ] }
        - name: extra_test
          domains: [ extra.test, extra.test. ]
          routes:
            - match: { prefix: /, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              route: { cluster: default/app/80, timeout: 0s }
              name: HTTPRoute/default/extra/0
          request_body_buffer_limit: "1048576"
