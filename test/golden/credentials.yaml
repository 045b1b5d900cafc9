# Certificates, keys and passwords that every case can refer to. They were made for these tests only, and protect nothing.
apiVersion: v1
kind: Secret
metadata: { name: certificate }
type: kubernetes.io/tls
stringData:
  tls.crt: |
    -----BEGIN CERTIFICATE-----
    MIIBkTCCATigAwIBAgIUfiFtB4VGNvLDtZ1qaJJtcaE3kkgwCgYIKoZIzj0EAwIw
    EzERMA8GA1UEAwwIYXBwLnRlc3QwIBcNMjYxMjMxMTIzNTQxWhgPMjEyNjEyMDcx
    MjM1NDFaMBMxETAPBgNVBAMMCGFwcC50ZXN0MFkwEwYHKoZIzj0CAQYIKoZIzj0D
    AQcDQgAE8kgli+BFbRr3HW19KZyp/CSNvNZk2z4AaORnIfIFcLQmpRhq85ZDVeX1
    keVyjiIwejm8HUyePtJW351mXrUO1KNoMGYwHQYDVR0OBBYEFHI+fgWQduYb7Fw8
    8vPiK7Ymk3u6MB8GA1UdIwQYMBaAFHI+fgWQduYb7Fw88vPiK7Ymk3u6MA8GA1Ud
    EwEB/wQFMAMBAf8wEwYDVR0RBAwwCoIIYXBwLnRlc3QwCgYIKoZIzj0EAwIDRwAw
    RAIgK9wWh3O+B/o2u5vRPCXi7oIlewyQHuh6+C98razj5pECIEA7ReTZuCQKHio+
    KpT+xXD4SBzzFyrOyxtQS2mNfLsM
    -----END CERTIFICATE-----
  tls.key: |
    -----BEGIN PRIVATE KEY-----
    MIGHAgEAMBMGByqGSM49AgEGCCqGSM49AwEHBG0wawIBAQQgeMTMroLoz2zJJdcz
    ji0onYj2saF8EdIHBJs+hpj7h96hRANCAATySCWL4EVtGvcdbX0pnKn8JI281mTb
    PgBo5Gch8gVwtCalGGrzlkNV5fWR5XKOIjB6ObwdTJ4+0lbfnWZetQ7U
    -----END PRIVATE KEY-----
---
apiVersion: v1
kind: ConfigMap
metadata: { name: ca }
data:
  ca.crt: |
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
---
apiVersion: v1
kind: Secret
metadata: { name: users }
stringData:
  auth: "alice:{SHA}qUqP5cyxm6YcTAhz05Hph5gvu9M="
---
apiVersion: v1
kind: Secret
metadata: { name: api-keys }
stringData:
  api-keys: "robot:key-for-tests-only"
---
apiVersion: v1
kind: Secret
metadata: { name: oidc-client }
stringData:
  client-secret: secret-for-tests-only
---
apiVersion: v1
kind: Secret
metadata: { name: jwks }
stringData:
  jwks.json: '{"keys":[{"kty":"oct","alg":"HS256","k":"YS1zaWduaW5nLWtleS1mb3ItdGVzdHMtb25seS0wMDAw"}]}'
