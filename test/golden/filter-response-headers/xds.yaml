- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              response_headers_to_add:
                - { header: { key: X-Set, value: a }, append_action: OVERWRITE_IF_EXISTS_OR_ADD }
                - { header: { key: X-Add, value: b } }
              response_headers_to_remove: [ X-Remove ]
