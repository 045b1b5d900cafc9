virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules: [ { <changed>: HTTPRoute default/web 0, action: { idleMs: 60000 }, policies: [ default/older ] } ]
