virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules: [ { <changed>: HTTPRoute default/web 0, action: { unreachableStatus: 502 }, policies: [ default/policy ] } ]
