gateways:
  - name: default/main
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
    frozen: false
listeners:
  - gateway: default/main
    name: tcp-80
    addresses: [ 127.0.0.1 ]
    port: 80
    sharesMachine: true
    clients: {}
    chains: [ { type: http, name: http-80, origin: Gateway default/main http } ]
virtualHosts:
  - gateway: default/main
    routeConfiguration: http-80
    origin: Gateway default/main http
    hostname: "*"
    ruleMetrics: false
    rules: []
  - gateway: default/main
    routeConfiguration: http-80
    origin: Gateway default/main http
    hostname: app.test
    ruleMetrics: false
    rules:
      - origin: HTTPRoute default/web 0
        match: { path: { type: prefix, value: "" } }
        action: { type: forward, shares: [ { backend: default/app/80, weight: 1 } ] }
tcpProxies: []
checkpoints: []
backends:
  - gateway: default/main
    name: default/app/80
    protocol: http1
    target: { type: service, object: Service default/app, service: default/app, port: 80, portName: "" }
endpoints: [ { name: default/app/80, service: default/app, addresses: [ { address: 192.0.2.1, port: 8080 } ] } ]
certificates: []
