- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*", app_test ] }
        - name: roaming_test
          domains: [ roaming.test, roaming.test. ]
          routes:
            - match: { prefix: /, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              route: { cluster: default/app/80, timeout: 0s }
              name: HTTPRoute/default/roaming/0
          request_body_buffer_limit: "1048576"
