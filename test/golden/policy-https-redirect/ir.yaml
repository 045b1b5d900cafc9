virtualHosts:
  - <changed>: "*@0"
    gatewayWide: { checks: [] }
    rules:
      - origin: Gateway default/main https
        match: { path: { type: prefix, value: "" } }
        action: { type: respond, status: 404 }
        policies: [ default/policy ]
        httpsRedirect: { status: 301 }
  - <changed>: app.test@1
    gatewayWide: { checks: [] }
    rules: [ { <changed>: HTTPRoute default/web 0, policies: [ default/policy ], httpsRedirect: { status: 301 } } ]
  - <changed>: "*@2"
    gatewayWide: { checks: [] }
    rules:
      - origin: Gateway default/main http
        match: { path: { type: prefix, value: "" } }
        action: { type: respond, status: 404 }
        policies: [ default/policy ]
        httpsRedirect: { status: 301 }
  - <changed>: app.test@3
    gatewayWide: { checks: [] }
    rules:
      - <changed>: HTTPRoute default/web 0
        match: { headers: [ { name: :authority, type: regex, value: ".*:[0-9]+" } ], insecure: true }
        action: { type: redirect, status: 301, scheme: https, port: 443, isPortImplied: true, shares: <removed> }
        checks: []
      - origin: HTTPRoute default/web 0
        match: { path: { type: prefix, value: "" }, insecure: true }
        action: { type: redirect, status: 301, scheme: https }
        checks: []
      - origin: HTTPRoute default/web 0
        match: { path: { type: prefix, value: "" } }
        action: { type: forward, shares: [ { backend: default/app/80, weight: 1 } ] }
        policies: [ default/policy ]
        httpsRedirect: { status: 301 }
