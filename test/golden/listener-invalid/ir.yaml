gateways:
  - <changed>: default/main
    ports:
      - { <same>: [ tcp-80 ] }
      - { name: tcp-443, transport: TCP, port: 443, open: false }
      - { name: tcp-444, transport: TCP, port: 444, open: false }
listeners: [ { <changed>: tcp-80, chains: [ { <changed>: http-80, origin: Gateway default/main fine } ] } ]
virtualHosts:
  - <changed>: "*"
    routeConfiguration: http-8080
    origin: Gateway default/main clash-a
    rules:
      - origin: Gateway default/main clash-a
        match: { path: { type: prefix, value: "" } }
        action: { type: respond, status: 500 }
  - <changed>: app.test
    routeConfiguration: http-8080
    origin: Gateway default/main clash-a
    rules:
      - origin: Gateway default/main clash-a
        match: { path: { type: prefix, value: "" } }
        action: { type: respond, status: 500 }
      - { <removed>: [ HTTPRoute default/web 0 ] }
  - gateway: default/main
    routeConfiguration: http-80
    origin: Gateway default/main fine
    hostname: "*"
    ruleMetrics: false
    rules: []
  - gateway: default/main
    routeConfiguration: http-80
    origin: Gateway default/main fine
    hostname: app.test
    ruleMetrics: false
    rules:
      - origin: HTTPRoute default/web 0
        match: { path: { type: prefix, value: "" } }
        action: { type: forward, shares: [ { backend: default/app/80, weight: 1 } ] }
  - gateway: default/main
    routeConfiguration: https-444/*
    origin: Gateway default/main no-grant
    hostname: "*"
    ruleMetrics: false
    rules: []
  - gateway: default/main
    routeConfiguration: https-444/*
    origin: Gateway default/main no-grant
    hostname: app.test
    ruleMetrics: false
    rules:
      - origin: HTTPRoute default/web 0
        match: { path: { type: prefix, value: "" } }
        action: { type: forward, shares: [ { backend: default/app/80, weight: 1 } ] }
  - gateway: default/main
    routeConfiguration: https-443/*
    origin: Gateway default/main no-secret
    hostname: "*"
    ruleMetrics: false
    rules: []
  - gateway: default/main
    routeConfiguration: https-443/*
    origin: Gateway default/main no-secret
    hostname: app.test
    ruleMetrics: false
    rules:
      - origin: HTTPRoute default/web 0
        match: { path: { type: prefix, value: "" } }
        action: { type: forward, shares: [ { backend: default/app/80, weight: 1 } ] }
