virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        compression: { encodings: [ zstd, gzip ], contentTypes: [ text/html ] }
        policies: [ default/policy ]
