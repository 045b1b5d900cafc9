- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              route: { regex_rewrite: { pattern: { regex: ^(?:/v1/(.*)).*$ }, substitution: /api/\1 } }
