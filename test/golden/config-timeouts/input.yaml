# How long a proxy waits for HTTP and TCP clients.
# Extends: tcp-route
apiVersion: postern.dev/v1alpha1
kind: ProxyConfig
metadata: { name: defaults, namespace: postern-system }
spec:
  timeouts: { handshake: 1s, requestHeaders: 2s, requestIdle: 3s, connectionIdle: 4s, connectionAge: 5s, close: 6s, tcpIdle: 7s }
