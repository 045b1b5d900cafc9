gateways:
  - <changed>: default/main
    config:
      accessLog: { otlp: { backendRef: { name: collector, port: 4317, group: "", kind: Service } } }
      otlpOwner: { namespace: postern-system, name: defaults }
    layers:
      ofClass:
        accessLog: { otlp: { backendRef: { name: collector, port: 4317, group: "", kind: Service } } }
        otlpOwner: { namespace: postern-system, name: defaults }
listeners:
  - <changed>: tcp-80
    accessLog:
      stdout: false
      collector: log-collector:default:main
      fields:
        - time
        - client
        - method
        - host
        - path
        - protocol
        - status
        - response_flags
        - response_details
        - route
        - backend
        - endpoint
        - duration_ms
        - bytes_received
        - bytes_sent
        - user_agent
        - request_id
        - user
        - refused_by
      requestHeaders: []
      responseHeaders: []
backends:
  - { <same>: [ default/app/80 ] }
  - gateway: default/main
    name: log-collector:default:main
    protocol: h2c
    target:
      type: service
      object: Service postern-system/collector
      service: postern-system/collector
      port: 4317
      portName: ""
endpoints:
  - { <same>: [ default/app/80 ] }
  - { name: log-collector:default:main, service: postern-system/collector, addresses: [] }
