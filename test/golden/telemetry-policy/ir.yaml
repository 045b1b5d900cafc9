listeners:
  - <changed>: tcp-80
    tracing:
      origin: XTelemetryPolicy default/tracing tracing
      backend: collector:default:tracing
      headers: []
      perMillion: 50000
      followsParent: true
      serviceName: edge
      attributes: [ { name: tier, source: header, value: X-Tier }, { name: region, source: literal, value: north } ]
backends:
  - gateway: default/main
    name: collector:default:tracing
    protocol: h2c
    target:
      type: service
      object: Service default/collector
      service: default/collector
      port: 4317
      portName: ""
  - { <same>: [ default/app/80 ] }
endpoints:
  - { name: collector:default:tracing, service: default/collector, addresses: [] }
  - { <same>: [ default/app/80 ] }
