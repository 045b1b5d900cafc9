# Limits on connections, headers and streams.
apiVersion: postern.dev/v1alpha1
kind: ProxyConfig
metadata: { name: defaults, namespace: postern-system }
spec:
  limits:
    connections: 1000
    requestHeadersKiB: 32
    requestHeaderCount: 50
    responseHeadersKiB: 64
    responseHeaderCount: 60
    concurrentStreams: 10
    streamWindowKiB: 256
