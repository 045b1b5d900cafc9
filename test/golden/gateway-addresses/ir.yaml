gateways:
  - <changed>: default/main
    labels: { team: shop }
    annotations: { note: hello }
    addresses: [ 127.0.0.2 ]
    requested: { addresses: [ 127.0.0.2 ] }
    config: { service: { annotations: { note: hello } } }
listeners: [ { <changed>: tcp-80, addresses: [ 127.0.0.2 ] } ]
