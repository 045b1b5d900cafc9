virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - origin: HTTPRoute default/web strip
        match: { path: { type: prefix, value: /v1.0 }, method: GET }
        action: { type: forward, shares: [ { backend: default/app/80, weight: 1 } ], path: { type: prefix, value: "" } }
        responseHeaders: { set: [], add: [ { name: X-Sure, value: 100% } ], remove: [] }
      - origin: HTTPRoute default/web 1
        match: { path: { type: prefix, value: "" }, headers: [ { name: :authority, type: regex, value: ".*:[0-9]+" } ] }
        action: { type: redirect, status: 308, scheme: https, port: 443, isPortImplied: true }
      - origin: HTTPRoute default/web 1
        match: { path: { type: prefix, value: "" } }
        action: { type: redirect, status: 308, scheme: https }
      - { <removed>: [ HTTPRoute default/web 0 ] }
