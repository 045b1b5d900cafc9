gateways:
  - <changed>: default/main
    ports: [ { <same>: [ tcp-80 ] }, { name: tcp-81, transport: TCP, port: 81, open: true } ]
listeners:
  - { <changed>: tcp-80, chains: [ { <changed>: http-80, origin: Gateway default/main same } ] }
  - gateway: default/main
    name: tcp-81
    addresses: [ 127.0.0.1 ]
    port: 81
    sharesMachine: true
    clients: {}
    chains: [ { type: http, name: http-81, origin: Gateway default/main labelled } ]
virtualHosts:
  - <changed>: "*"
    routeConfiguration: http-81
    origin: Gateway default/main labelled
    rules:
      - origin: HTTPRoute team/selected 0
        match: { path: { type: prefix, value: "" } }
        action: { type: respond, status: 500 }
  - gateway: default/main
    routeConfiguration: http-80
    origin: Gateway default/main same
    hostname: "*.example.com"
    ruleMetrics: false
    rules:
      - origin: HTTPRoute default/both 0
        match: { path: { type: prefix, value: "" } }
        action: { type: respond, status: 500 }
  - { <removed>: [ app.test ] }
backends: [ { <removed>: [ default/app/80 ] } ]
endpoints: [ { <removed>: [ default/app/80 ] } ]
