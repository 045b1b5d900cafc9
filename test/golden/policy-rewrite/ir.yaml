virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        action: { path: { type: regex, pattern: ^(?:/v1/(.*)).*$, value: /api/\1 } }
        policies: [ default/policy ]
