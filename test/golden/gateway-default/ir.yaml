virtualHosts:
  - { <same>: [ "*", app.test ] }
  - gateway: default/main
    routeConfiguration: http-80
    origin: Gateway default/main http
    hostname: roaming.test
    ruleMetrics: false
    rules:
      - origin: HTTPRoute default/roaming 0
        match: { path: { type: prefix, value: "" } }
        action: { type: forward, shares: [ { backend: default/app/80, weight: 1 } ] }
