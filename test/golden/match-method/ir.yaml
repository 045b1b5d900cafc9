virtualHosts:
  - { <same>: [ "*" ] }
  - { <changed>: app.test, rules: [ { <changed>: HTTPRoute default/web 0, match: { method: POST } } ] }
