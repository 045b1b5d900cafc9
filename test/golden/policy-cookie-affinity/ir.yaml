virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        session: { type: cookie, name: sticky, path: /, lifetimeMs: 3600000 }
        policies: [ default/policy ]
