virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules: [ { <changed>: HTTPRoute default/web 0, maxRequestBytes: 1048576, policies: [ default/policy ] } ]
