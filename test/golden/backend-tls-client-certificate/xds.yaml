- <changed>: default/main
  clusters:
    - <changed>: default/app/80
      transport_socket:
        typed_config:
          common_tls_context:
            tls_certificate_sds_secret_configs:
              - name: default/certificate
                sds_config: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
  secrets: [ { <same>: [ ca:ConfigMap/default/ca ] }, { name: default/certificate, content: "[redacted]" } ]
