virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - origin: HTTPRoute default/web 2
        match: { path: { type: exact, value: /exact } }
        action: { type: forward, shares: [ { backend: default/app/80, weight: 1 } ] }
      - origin: HTTPRoute default/web 1
        match: { path: { type: regex, value: "/items/[0-9]+" } }
        action: { type: forward, shares: [ { backend: default/app/80, weight: 1 } ] }
      - { <changed>: HTTPRoute default/web 0, match: { path: { value: /prefix } } }
