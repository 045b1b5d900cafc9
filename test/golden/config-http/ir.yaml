gateways:
  - <changed>: default/main
    config:
      http:
        escapedSlashes: Reject
        repeatedSlashes: Merge
        underscoreHeaders: Reject
        http10: { enabled: true, defaultHost: app.test }
        informationalResponses: Drop
        upgrades: [ SPDY/3.1 ]
    layers:
      ofClass:
        http:
          escapedSlashes: Reject
          repeatedSlashes: Merge
          underscoreHeaders: Reject
          http10: { enabled: true, defaultHost: app.test }
          informationalResponses: Drop
          upgrades: [ SPDY/3.1 ]
listeners:
  - <changed>: tcp-80
    clients:
      repeatedSlashes: Merge
      escapedSlashes: Reject
      underscoreHeaders: Reject
      http10: { defaultHost: app.test }
      dropsInformational: true
      upgrades: [ spdy/3.1 ]
