gateways:
  - <changed>: default/main
    config: { clientAddress: { proxyProtocol: { mode: Required, from: [ 198.51.100.0/24 ] } } }
    layers: { ofClass: { clientAddress: { proxyProtocol: { mode: Required, from: [ 198.51.100.0/24 ] } } } }
listeners:
  - <changed>: tcp-80
    clients: { proxyProtocol: { optional: false, from: [ { address: 198.51.100.0, length: 24 } ] } }
