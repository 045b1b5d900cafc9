virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        errorPages:
          - { codes: [ 404 ], contentType: text/html; charset=utf-8, body: Not here }
          - codes: [ 502, 503 ]
            contentType: text/html; charset=utf-8
            body: { backend: default/app/80, host: app.default.svc, path: /errors }
        policies: [ default/policy ]
