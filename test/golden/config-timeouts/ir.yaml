gateways:
  - <changed>: default/main
    config:
      timeouts:
        handshake: 1s
        requestHeaders: 2s
        requestIdle: 3s
        connectionIdle: 4s
        connectionAge: 5s
        close: 6s
        tcpIdle: 7s
    layers:
      ofClass:
        timeouts:
          handshake: 1s
          requestHeaders: 2s
          requestIdle: 3s
          connectionIdle: 4s
          connectionAge: 5s
          close: 6s
          tcpIdle: 7s
listeners:
  - <changed>: tcp-5432
    clients:
      handshakeMs: 1000
      requestHeadersMs: 2000
      requestIdleMs: 3000
      connectionIdleMs: 4000
      connectionAgeMs: 5000
      closeMs: 6000
  - <changed>: tcp-80
    clients:
      handshakeMs: 1000
      requestHeadersMs: 2000
      requestIdleMs: 3000
      connectionIdleMs: 4000
      connectionAgeMs: 5000
      closeMs: 6000
tcpProxies: [ { <changed>: tcp-5432/*, idleMs: 7000 } ]
