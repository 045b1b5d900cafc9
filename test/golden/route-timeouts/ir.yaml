virtualHosts:
  - { <same>: [ "*" ] }
  - { <changed>: app.test, rules: [ { <changed>: HTTPRoute default/web 0, action: { timeoutMs: 2000 } } ] }
