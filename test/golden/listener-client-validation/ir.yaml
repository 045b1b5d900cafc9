listeners:
  - <changed>: tcp-443
    chains:
      - <changed>: https-443/*
        tls:
          clientValidation:
            bundle:
              name: tcp-443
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
            required: true
  - { <same>: [ tcp-80 ] }
