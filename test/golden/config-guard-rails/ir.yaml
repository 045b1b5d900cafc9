gateways:
  - <changed>: default/main
    config: { listenerSets: { ports: [ 8081 ] }, locked: [ http.underscoreHeaders ] }
    layers:
      ofClass: { listenerSets: { ports: [ 8081 ] }, locked: [ http.underscoreHeaders ] }
      ofGateway: { http: { underscoreHeaders: Reject } }
