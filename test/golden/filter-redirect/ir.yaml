virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        match: { path: { value: /old } }
        action:
          type: redirect
          status: 301
          scheme: https
          port: 8443
          hostname: new.test
          path: { type: full, value: /new }
          shares: <removed>
      - origin: HTTPRoute default/web 1
        match: { path: { type: prefix, value: /v1 }, headers: [ { name: :authority, type: regex, value: ".*:[0-9]+" } ] }
        action: { type: redirect, status: 302, port: 80, path: { type: prefix, value: /v2 }, isPortImplied: true }
      - origin: HTTPRoute default/web 1
        match: { path: { type: prefix, value: /v1 } }
        action: { type: redirect, status: 302, path: { type: prefix, value: /v2 } }
backends: [ { <removed>: [ default/app/80 ] } ]
endpoints: [ { <removed>: [ default/app/80 ] } ]
