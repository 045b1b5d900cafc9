- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - { <same>: [ HTTPRoute/default/web/0 ] }
            - match:
                headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ]
                path_separated_prefix: /admin
              route: { cluster: other/app/80, timeout: 0s }
              name: HTTPRoute/other/newer/0
  clusters: [ { <same>: [ default/app/80 ] }, { <like>: default/app/80, name: other/app/80 } ]
  endpoints: [ { <same>: [ default/app/80 ] }, { cluster_name: other/app/80, endpoints: [ {} ] } ]
