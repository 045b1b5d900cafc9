gateways:
  - <changed>: default/main
    config:
      limits: { requestHeaderCount: 50, concurrentStreams: 20, requestHeadersKiB: 32 }
      autoscaling: { maxReplicas: 4 }
      hostPorts: true
    layers:
      ofClass: { limits: { requestHeaderCount: 50, concurrentStreams: 10 } }
      ofGateway: { autoscaling: { maxReplicas: 4 }, limits: { concurrentStreams: 20, requestHeadersKiB: 16 } }
listeners:
  - <changed>: tcp-80
    clients: { maxRequestHeadersKiB: 32, maxRequestHeaderCount: 50, maxConcurrentStreams: 20 }
