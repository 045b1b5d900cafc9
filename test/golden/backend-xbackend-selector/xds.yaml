- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes: [ { <changed>: HTTPRoute/default/web/0, route: { cluster: default/origin/0/http1-xbackend-pods } } ]
  clusters: [ { <like>: default/app/80, name: default/origin/0/http1-xbackend-pods }, { <removed>: [ default/app/80 ] } ]
  endpoints: [ { cluster_name: default/origin/0/http1-xbackend-pods, endpoints: [ {} ] }, { <removed>: [ default/app/80 ] } ]
