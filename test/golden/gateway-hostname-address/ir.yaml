gateways:
  - { <same>: [ default/main ] }
  - name: default/named-address
    uid: ""
    createdAt: 0
    className: postern
    labels: {}
    annotations: {}
    addresses: [ 127.0.0.1 ]
    requested: { addresses: [], clusterOnly: false }
    ports: [ { name: tcp-80, transport: TCP, port: 80, open: true } ]
    config: {}
    layers: { ofClass: {}, ofGateway: {} }
    frozen: true
virtualHosts:
  - { <same>: [ "*", app.test ] }
  - gateway: default/named-address
    routeConfiguration: http-80
    origin: Gateway default/named-address http
    hostname: "*"
    ruleMetrics: false
    rules: []
