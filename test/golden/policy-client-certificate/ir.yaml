listeners:
  - <changed>: tcp-443
    hostnameChains:
      - type: http
        name: https-443/*/app.test
        routes: https-443/*
        origin: Gateway default/main https
        serverName: app.test
        tls:
          certificates: [ { name: tcp-443/*/0, secret: default/certificate } ]
          clientValidation:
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
              source: { kind: ConfigMap, namespace: default, name: ca }
            required: false
            isForAccessRule: true
  - { <same>: [ tcp-80 ] }
virtualHosts:
  - { <same>: [ "*@0" ] }
  - <changed>: app.test@1
    rules:
      - <changed>: HTTPRoute default/web 0
        policies: [ default/policy ]
        checks:
          - name: policy:default:policy+clientCertificate
            policy: default/policy
            kinds: [ clientCertificate ]
            identityHeaders: [ x-subject ]
            credentialHeaders: []
  - { <same>: [ "*@2" ] }
  - <changed>: app.test@3
    rules:
      - <changed>: HTTPRoute default/web 0
        policies: [ default/policy ]
        checks:
          - name: policy:default:policy+clientCertificate
            policy: default/policy
            kinds: [ clientCertificate ]
            identityHeaders: [ x-subject ]
            credentialHeaders: []
checkpoints:
  - gateway: default/main
    name: policy:default:policy+clientCertificate
    policy: default/policy
    exemptPaths: []
    identityHeaders: [ x-subject ]
    clientCertificate:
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
        source: { kind: ConfigMap, namespace: default, name: ca }
      since: 0
      optional: false
      headers: { subject: x-subject }
backends:
  - { <same>: [ default/app/80 ] }
  - gateway: default/main
    name: policy:default:policy+clientCertificate
    protocol: http1
    target: { type: checkpoint, object: TrafficPolicy default/policy }
