gateways:
  - <changed>: default/main
    config: { clientAddress: { trustedRanges: [ 198.51.100.0/24 ] } }
    layers: { ofClass: { clientAddress: { trustedRanges: [ 198.51.100.0/24 ] } } }
listeners: [ { <changed>: tcp-80, clients: { trustedRanges: [ { address: 198.51.100.0, length: 24 } ] } } ]
