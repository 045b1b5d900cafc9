listeners: [ { <changed>: tcp-80, chains: [ { <changed>: http-80, origin: ListenerSet default/extra extra } ] } ]
virtualHosts:
  - gateway: default/main
    routeConfiguration: http-80
    origin: ListenerSet default/extra extra
    hostname: extra.test
    ruleMetrics: false
    rules:
      - origin: HTTPRoute default/extra 0
        match: { path: { type: prefix, value: "" } }
        action: { type: forward, shares: [ { backend: default/app/80, weight: 1 } ] }
  - { <same>: [ "*", app.test ] }
