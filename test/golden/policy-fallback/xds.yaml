- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              request_headers_to_add: [ { header: { key: X-Code, value: "503" }, append_action: OVERWRITE_IF_EXISTS_OR_ADD } ]
          typed_per_filter_config:
            postern.trailers:
              mutations: { request_trailers_mutations: [ { remove: x-code } ] }
              "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
