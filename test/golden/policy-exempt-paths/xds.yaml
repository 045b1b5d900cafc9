- <changed>: default/main
  extensions:
    - <changed>: policy:default:policy+ip
      typed_config:
        default_filter_chain:
          filters:
            - { <changed>: postern.entrance, typed_config: { filter_context: { exempt: [ /healthz ] } } }
            - { <same>: [ postern.ip, postern.exit ] }
    - { <same>: [ postern.filters ] }
