- <changed>: default/main
  routes:
    - { <same>: [ http-80/routes ] }
    - <changed>: https-443/*/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              response_headers_to_add:
                - header: { key: strict-transport-security, value: max-age=600; includeSubDomains }
                  append_action: OVERWRITE_IF_EXISTS_OR_ADD
