virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        action:
          shares:
            - <changed>: "@0"
              backend: default/app/80/h2c/tls-3914b6e69e02
              upgrades: [ default/app/80/h2c/tls-3914b6e69e02/upgrade-h2c, default/app/80/h2c/tls-3914b6e69e02/upgrade-http1 ]
        policies: [ default/policy ]
backends:
  - gateway: default/main
    name: default/app/80/h2c/tls-3914b6e69e02
    protocol: h2c
    tls:
      serverName: app.test
      bundle:
        name: ConfigMap/default/ca
        pems:
          - |
            -----BEGIN CERTIFICATE-----
            MIIBfDCCASGgAwIBAgIUTjuJAcCuRzssbB5I6H9/CcYQn6kwCgYIKoZIzj0EAwIw
            EjEQMA4GA1UEAwwHY2EudGVzdDAgFw0yNjEyMzExMjM1NDFaGA8yMTI2MTIwNzEy
            MzU0MVowEjEQMA4GA1UEAwwHY2EudGVzdDBZMBMGByqGSM49AgEGCCqGSM49AwEH
            A0IABKa7H8nLuf0bGEWDMyoY6YzLbobORixyP5mO5iTGEDTnqzi91ECW+qxqcOfC
            R/25UIfIWs6yVfQxbq/TBw84X0ejUzBRMB0GA1UdDgQWBBRi3wvmybAI8938gK8x
            OmvxzymLmTAfBgNVHSMEGDAWgBRi3wvmybAI8938gK8xOmvxzymLmTAPBgNVHRMB
            Af8EBTADAQH/MAoGCCqGSM49BAMCA0kAMEYCIQDjMEY6h2MEdI713GpVhZRBPZPc
            OyhRKJRoJGgHaMtFFQIhAM0Z8bLBeMvfxW468l/q+5FgTFWcihxONu2HDsCMbXYR
            -----END CERTIFICATE-----
      names: [ { type: dns, value: app.test } ]
      clientCertificate: default/certificate
    target: { type: service, object: Service default/app, service: default/app, port: 80, portName: "" }
  - <like above>: default/app/80/h2c/tls-3914b6e69e02
    name: default/app/80/h2c/tls-3914b6e69e02/upgrade-h2c
    leavesRetries: true
  - <like above>: default/app/80/h2c/tls-3914b6e69e02/upgrade-h2c
    name: default/app/80/h2c/tls-3914b6e69e02/upgrade-http1
    protocol: http1
  - { <removed>: [ default/app/80 ] }
endpoints:
  - name: default/app/80/h2c/tls-3914b6e69e02
    service: default/app
    addresses: [ { address: 192.0.2.1, port: 8080 } ]
  - name: default/app/80/h2c/tls-3914b6e69e02/upgrade-h2c
    service: default/app
    addresses: [ { address: 192.0.2.1, port: 8080 } ]
  - name: default/app/80/h2c/tls-3914b6e69e02/upgrade-http1
    service: default/app
    addresses: [ { address: 192.0.2.1, port: 8080 } ]
  - { <removed>: [ default/app/80 ] }
certificates:
  - gateway: default/main
    name: default/certificate
    secret: default/certificate
    chain: "[redacted]"
    names: [ app.test ]
    expiresAt: 4952320541000
    privateKey: "[redacted]"
