backends: [ { <changed>: default/app/80, tls: { clientCertificate: default/certificate } } ]
certificates:
  - gateway: default/main
    name: default/certificate
    secret: default/certificate
    chain: "[redacted]"
    names: [ app.test ]
    expiresAt: 4952320541000
    privateKey: "[redacted]"
