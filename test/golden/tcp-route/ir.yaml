gateways:
  - <changed>: default/main
    ports: [ { <same>: [ tcp-80 ] }, { name: tcp-5432, transport: TCP, port: 5432, open: true } ]
listeners:
  - gateway: default/main
    name: tcp-5432
    addresses: [ 127.0.0.1 ]
    port: 5432
    sharesMachine: true
    clients: {}
    chains: [ { type: tcp, name: tcp-5432/*, origin: Gateway default/main tcp } ]
  - { <same>: [ tcp-80 ] }
tcpProxies:
  - gateway: default/main
    name: tcp-5432/*
    origin: TCPRoute default/db 0
    ipRules: []
    port: 5432
    shares: [ { backend: default/app/80/tcp, weight: 3 }, { backend: default/canary/80/tcp, weight: 1 } ]
backends:
  - { <same>: [ default/app/80 ] }
  - gateway: default/main
    name: default/app/80/tcp
    protocol: tcp
    target: { type: service, object: Service default/app, service: default/app, port: 80, portName: "" }
  - gateway: default/main
    name: default/canary/80/tcp
    protocol: tcp
    target: { type: service, object: Service default/canary, service: default/canary, port: 80, portName: "" }
endpoints:
  - { <same>: [ default/app/80 ] }
  - { name: default/app/80/tcp, service: default/app, addresses: [ { address: 192.0.2.1, port: 8080 } ] }
  - { name: default/canary/80/tcp, service: default/canary, addresses: [] }
