# TLS versions and ciphers.
# Extends: listener-https
apiVersion: postern.dev/v1alpha1
kind: ProxyConfig
metadata: { name: defaults, namespace: postern-system }
spec:
  tls: { minVersion: TLSv1.1, maxVersion: TLSv1.2, ciphers: [ECDHE-ECDSA-AES128-GCM-SHA256] }
