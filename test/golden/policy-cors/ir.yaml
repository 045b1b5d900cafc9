virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        policies: [ default/policy ]
        corsHeaders:
          origins: [ https://*.app.test ]
          headers: { access-control-allow-methods: "GET, PUT", access-control-allow-credentials: "true" }
