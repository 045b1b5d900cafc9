gateways:
  - <changed>: default/main
    ports: [ { <same>: [ tcp-80 ] }, { name: tcp-443, transport: TCP, port: 443, open: true } ]
listeners:
  - gateway: default/main
    name: tcp-443
    addresses: [ 127.0.0.1 ]
    port: 443
    sharesMachine: true
    clients: {}
    chains:
      - type: http
        name: https-443/*
        origin: Gateway default/main https
        serverName: "*"
        tls: { certificates: [ { name: tcp-443/*/0, secret: default/certificate } ] }
  - { <same>: [ tcp-80 ] }
virtualHosts:
  - gateway: default/main
    routeConfiguration: https-443/*
    origin: Gateway default/main https
    hostname: "*"
    ruleMetrics: false
    rules: []
  - gateway: default/main
    routeConfiguration: https-443/*
    origin: Gateway default/main https
    hostname: app.test
    ruleMetrics: false
    rules:
      - origin: HTTPRoute default/web 0
        match: { path: { type: prefix, value: "" } }
        action: { type: forward, shares: [ { backend: default/app/80, weight: 1 } ] }
  - { <same>: [ "*", app.test ] }
certificates:
  - gateway: default/main
    name: tcp-443/*/0
    secret: default/certificate
    chain: "[redacted]"
    names: [ app.test ]
    expiresAt: 4952320541000
    privateKey: "[redacted]"
