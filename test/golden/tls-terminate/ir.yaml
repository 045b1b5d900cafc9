listeners:
  - { <same>: [ tcp-80 ] }
  - <changed>: tcp-8443
    chains:
      - { <changed>: tcp-8443/*, tls: { certificates: [ { name: tcp-8443/*/0, secret: default/certificate } ] } }
      - <changed>: tcp-8443/app.test
        tls: { certificates: [ { name: tcp-8443/*/0, secret: default/certificate } ] }
tcpProxies:
  - { <same>: [ tcp-8443/* ] }
  - { <changed>: tcp-8443/app.test, shares: [ { <changed>: "@0", backend: default/app/80/tcp } ] }
backends:
  - { <same>: [ default/app/80 ] }
  - gateway: default/main
    name: default/app/80/tcp
    protocol: tcp
    target: { type: service, object: Service default/app, service: default/app, port: 80, portName: "" }
  - { <removed>: [ default/app/80/tcp-passthrough ] }
endpoints:
  - { <same>: [ default/app/80 ] }
  - { name: default/app/80/tcp, service: default/app, addresses: [ { address: 192.0.2.1, port: 8080 } ] }
  - { <removed>: [ default/app/80/tcp-passthrough ] }
certificates:
  - gateway: default/main
    name: tcp-8443/*/0
    secret: default/certificate
    chain: "[redacted]"
    names: [ app.test ]
    expiresAt: 4952320541000
    privateKey: "[redacted]"
