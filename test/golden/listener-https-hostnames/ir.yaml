listeners:
  - <changed>: tcp-443
    chains:
      - { <same>: [ https-443/* ] }
      - type: http
        name: https-443/admin.test
        origin: Gateway default/main admin
        serverName: admin.test
        tls: { certificates: [ { name: tcp-443/admin.test/0, secret: default/certificate } ] }
  - { <same>: [ tcp-80 ] }
virtualHosts:
  - gateway: default/main
    routeConfiguration: https-443/admin.test
    origin: Gateway default/main admin
    hostname: "*"
    ruleMetrics: false
    rules:
      - origin: Gateway default/main https
        match: { path: { type: prefix, value: "" } }
        action: { type: disown, port: 443 }
  - gateway: default/main
    routeConfiguration: https-443/admin.test
    origin: Gateway default/main admin
    hostname: admin.test
    ruleMetrics: false
    rules: []
  - { <same>: [ "*@0" ] }
  - gateway: default/main
    routeConfiguration: https-443/*
    origin: Gateway default/main https
    hostname: admin.test
    ruleMetrics: false
    ceded: true
    rules:
      - origin: Gateway default/main https
        match: { path: { type: prefix, value: "" } }
        action: { type: respond, status: 404 }
  - { <same>: [ app.test@1, "*@2", app.test@3 ] }
certificates:
  - { <same>: [ tcp-443/*/0 ] }
  - gateway: default/main
    name: tcp-443/admin.test/0
    secret: default/certificate
    chain: "[redacted]"
    names: [ app.test ]
    expiresAt: 4952320541000
    privateKey: "[redacted]"
