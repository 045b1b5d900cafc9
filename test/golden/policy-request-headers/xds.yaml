- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              request_headers_to_add:
                - header: { key: X-Client, value: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%" }
                  append_action: OVERWRITE_IF_EXISTS_OR_ADD
                - { header: { key: X-Add, value: b } }
              request_headers_to_remove: [ X-Remove ]
          typed_per_filter_config:
            postern.trailers:
              mutations: { request_trailers_mutations: [ { remove: x-client }, { remove: x-remove } ] }
              "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
