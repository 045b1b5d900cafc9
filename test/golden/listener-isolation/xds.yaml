- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts: [ { <same>: [ "*" ] }, { <changed>: app_test, routes: <removed> } ]
