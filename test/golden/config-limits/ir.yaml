gateways:
  - <changed>: default/main
    config:
      limits:
        connections: 1000
        requestHeadersKiB: 32
        requestHeaderCount: 50
        responseHeadersKiB: 64
        responseHeaderCount: 60
        concurrentStreams: 10
        streamWindowKiB: 256
    layers:
      ofClass:
        limits:
          connections: 1000
          requestHeadersKiB: 32
          requestHeaderCount: 50
          responseHeadersKiB: 64
          responseHeaderCount: 60
          concurrentStreams: 10
          streamWindowKiB: 256
listeners:
  - <changed>: tcp-80
    clients:
      maxConnections: 1000
      maxRequestHeadersKiB: 32
      maxRequestHeaderCount: 50
      maxConcurrentStreams: 10
      streamWindowKiB: 256
backends: [ { <changed>: default/app/80, maxResponseHeadersKiB: 64, maxResponseHeaderCount: 60 } ]
