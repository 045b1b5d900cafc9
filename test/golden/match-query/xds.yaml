- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              match:
                query_parameters:
                  - { name: tier, string_match: { exact: gold } }
                  - { name: version, string_match: { safe_regex: { regex: "v[12]" } } }
