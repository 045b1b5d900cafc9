gateways:
  - <changed>: default/main
    config: { tls: { minVersion: TLSv1.1, maxVersion: TLSv1.2, ciphers: [ ECDHE-ECDSA-AES128-GCM-SHA256 ] } }
    layers:
      ofClass: { tls: { minVersion: TLSv1.1, maxVersion: TLSv1.2, ciphers: [ ECDHE-ECDSA-AES128-GCM-SHA256 ] } }
listeners:
  - <changed>: tcp-443
    clients: { tls: { minVersion: TLSv1.1, maxVersion: TLSv1.2, ciphers: [ ECDHE-ECDSA-AES128-GCM-SHA256 ] } }
  - <changed>: tcp-80
    clients: { tls: { minVersion: TLSv1.1, maxVersion: TLSv1.2, ciphers: [ ECDHE-ECDSA-AES128-GCM-SHA256 ] } }
