gateways:
  - <changed>: default/main
    ports: [ { name: udp-53, transport: UDP, port: 53, open: true }, { <same>: [ tcp-80 ] } ]
listeners:
  - { <same>: [ tcp-80 ] }
  - gateway: default/main
    name: udp-53
    addresses: [ 127.0.0.1 ]
    port: 53
    sharesMachine: true
    clients: {}
    chains: []
    udpBackend: udp-53:default:main
backends:
  - { <same>: [ default/app/80 ] }
  - gateway: default/main
    name: udp-53:default:main
    protocol: udp
    target:
      type: pool
      members:
        - target: { type: service, object: Service default/dns, service: default/dns, port: 53, portName: "" }
          weight: 1
endpoints:
  - { <same>: [ default/app/80 ] }
  - { name: udp-53:default:main, addresses: [ { address: 127.0.0.1, port: 9, weight: 1000000 } ] }
