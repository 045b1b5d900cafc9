- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes: [ { <changed>: HTTPRoute/default/web/0, route: { cluster: other/app/80 } } ]
  clusters: [ { <like>: default/app/80, name: other/app/80 }, { <removed>: [ default/app/80 ] } ]
  endpoints: [ { cluster_name: other/app/80, endpoints: [ {} ] }, { <removed>: [ default/app/80 ] } ]
