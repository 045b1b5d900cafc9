gateways: [ { <changed>: default/main, config: { budget: { routes: 1 } }, layers: { ofClass: { budget: { routes: 1 } } } } ]
virtualHosts:
  - { <same>: [ "*", app.test ] }
  - gateway: default/main
    routeConfiguration: http-80
    origin: Gateway default/main http
    hostname: newer.test
    ruleMetrics: false
    rules:
      - origin: HTTPRoute default/newer 0
        match: { path: { type: prefix, value: "" } }
        action: { type: respond, status: 500 }
