gateways:
  - <changed>: default/main
    ports: [ { <same>: [ tcp-80 ] }, { name: tcp-8443, transport: TCP, port: 8443, open: true } ]
listeners:
  - { <same>: [ tcp-80 ] }
  - gateway: default/main
    name: tcp-8443
    addresses: [ 127.0.0.1 ]
    port: 8443
    sharesMachine: true
    clients: {}
    chains:
      - { type: tcp, name: tcp-8443/*, origin: Gateway default/main tls, serverName: "*" }
      - { type: tcp, name: tcp-8443/app.test, origin: Gateway default/main tls, serverName: app.test }
tcpProxies:
  - gateway: default/main
    name: tcp-8443/*
    origin: Gateway default/main tls
    ipRules: []
    port: 8443
    shares: []
  - gateway: default/main
    name: tcp-8443/app.test
    origin: TLSRoute default/stream 0
    ipRules: []
    port: 8443
    shares: [ { backend: default/app/80/tcp-passthrough, weight: 1 } ]
backends:
  - { <same>: [ default/app/80 ] }
  - gateway: default/main
    name: default/app/80/tcp-passthrough
    protocol: passthrough
    target: { type: service, object: Service default/app, service: default/app, port: 80, portName: "" }
endpoints:
  - { <same>: [ default/app/80 ] }
  - name: default/app/80/tcp-passthrough
    service: default/app
    addresses: [ { address: 192.0.2.1, port: 8080 } ]
