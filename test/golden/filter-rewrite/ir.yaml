virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        match: { path: { value: /old } }
        action: { hostname: inner.test, path: { type: full, value: /new } }
      - origin: HTTPRoute default/web 1
        match: { path: { type: prefix, value: /v1 } }
        action: { type: forward, shares: [ { backend: default/app/80, weight: 1 } ], path: { type: prefix, value: /v2 } }
