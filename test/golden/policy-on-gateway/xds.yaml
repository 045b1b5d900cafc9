- <changed>: default/main
  routes:
    - <changed>: http-80
      virtual_hosts:
        - <changed>: "*"
          routes:
            - { <same>: [ "@0" ] }
            - match: { prefix: /, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              direct_response: { status: 404 }
              name: Gateway/default/main/http
        - <changed>: app_test
          routes: [ { <changed>: HTTPRoute/default/web/0, typed_per_filter_config: <removed> } ]
      typed_per_filter_config:
        postern.check_0:
          check_settings:
            http_service:
              server_uri: { uri: http://checkpoint, cluster: policy:default:policy+ip, timeout: 30s }
              authorization_request:
                headers_to_add:
                  - { key: content-type, value: application/octet-stream }
                  - { key: x-postern-client, value: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%" }
              authorization_response:
                allowed_client_headers:
                  patterns:
                    - { exact: content-type, ignore_case: true }
                    - { exact: content-encoding, ignore_case: true }
                    - { exact: retry-after, ignore_case: true }
                    - { exact: set-cookie, ignore_case: true }
                    - { exact: cache-control, ignore_case: true }
                allowed_client_headers_on_success: { patterns: [ { exact: set-cookie, ignore_case: true } ] }
          disabled: <removed>
        postern.filters: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
