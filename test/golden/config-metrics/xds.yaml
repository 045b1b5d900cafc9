- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              metadata: { filter_metadata: { postern.route: { namespace: default, name: web, rule: "0" } } }
              stat_prefix: HTTPRoute/default/web/0
