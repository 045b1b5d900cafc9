virtualHosts:
  - <changed>: "*"
    rules:
      - origin: HTTPRoute default/hostless 0
        match: { path: { type: prefix, value: /any } }
        action: { type: forward, shares: [ { backend: default/app/80, weight: 1 } ] }
  - <like above>: "*"
    hostname: "*.test"
    rules:
      - origin: HTTPRoute default/wildcard 0
        match: { path: { type: prefix, value: /wildcard } }
        action: { type: forward, shares: [ { backend: default/app/80, weight: 1 } ] }
      - { <same>: [ HTTPRoute default/hostless 0 ] }
  - <changed>: app.test
    rules:
      - { <changed>: HTTPRoute default/web 0, match: { path: { value: /app } } }
      - origin: HTTPRoute default/wildcard 0
        match: { path: { type: prefix, value: /wildcard } }
        action: { type: forward, shares: [ { backend: default/app/80, weight: 1 } ] }
      - origin: HTTPRoute default/hostless 0
        match: { path: { type: prefix, value: /any } }
        action: { type: forward, shares: [ { backend: default/app/80, weight: 1 } ] }
