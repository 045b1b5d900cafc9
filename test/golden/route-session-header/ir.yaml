virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules: [ { <changed>: HTTPRoute default/web 0, session: { type: header, name: X-Session } } ]
