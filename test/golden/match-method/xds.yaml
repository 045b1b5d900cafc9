- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              match: { headers: [ { name: :method, string_match: { exact: POST } }, { <same>: [ :authority ] } ] }
