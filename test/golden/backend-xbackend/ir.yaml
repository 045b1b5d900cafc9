virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        action:
          shares:
            - <changed>: "@0"
              backend: default/origin/0/h2c-xbackend-dns
              upgrades: [ default/origin/0/h2c-xbackend-dns/upgrade-h2c, default/origin/0/h2c-xbackend-dns/upgrade-http1 ]
backends:
  - gateway: default/main
    target: { type: dns, object: XBackend default/origin, hostname: origin.test, port: 443 }
    protocol: h2c
    tls:
      serverName: origin.test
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
      names: [ { type: dns, value: origin.test } ]
      clientCertificate: default/certificate
    name: default/origin/0/h2c-xbackend-dns
  - <like above>: default/origin/0/h2c-xbackend-dns
    name: default/origin/0/h2c-xbackend-dns/upgrade-h2c
    leavesRetries: true
  - <like above>: default/origin/0/h2c-xbackend-dns/upgrade-h2c
    protocol: http1
    name: default/origin/0/h2c-xbackend-dns/upgrade-http1
  - { <removed>: [ default/app/80 ] }
endpoints: [ { <removed>: [ default/app/80 ] } ]
certificates:
  - gateway: default/main
    name: default/certificate
    secret: default/certificate
    chain: "[redacted]"
    names: [ app.test ]
    expiresAt: 4952320541000
    privateKey: "[redacted]"
