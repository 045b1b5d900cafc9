virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        action: { backendHost: [ { header: x-tenant }, .inner.test ] }
        policies: [ default/policy ]
