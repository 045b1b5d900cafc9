tcpProxies:
  - <changed>: tcp-5432/*
    ipRules: [ { allow: [ { address: 192.0.2.0, length: 24 } ], deny: [ { address: 192.0.2.7, length: 32 } ] } ]
    idleMs: 600000
