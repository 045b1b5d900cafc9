gateways:
  - <changed>: default/main
    config: { clientAddress: { trustedHops: 2 } }
    layers: { ofClass: { clientAddress: { trustedHops: 2 } } }
listeners: [ { <changed>: tcp-80, clients: { trustedHops: 2 } } ]
