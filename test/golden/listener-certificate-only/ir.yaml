listeners:
  - <changed>: tcp-443
    hostnameChains:
      - type: http
        name: https-443/*/by-sni
        routes: https-443/*
        origin: Gateway default/main https
        tls: { certificates: [ { name: app.test, secret: default/certificate, isForServerName: true } ] }
  - { <same>: [ tcp-80 ] }
certificates:
  - gateway: default/main
    name: app.test
    secret: default/certificate
    isForServerName: true
    chain: "[redacted]"
    names: [ app.test ]
    expiresAt: 4952320541000
    privateKey: "[redacted]"
  - { <same>: [ tcp-443/*/0 ] }
