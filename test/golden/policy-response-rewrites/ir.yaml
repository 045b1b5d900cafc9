virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        policies: [ default/policy ]
        responseRewrites:
          location: [ { from: http://inner.test/, to: [ https://, { value: Host }, / ] } ]
          cookieDomain: []
          cookiePath: [ { from: /app/, to: [ / ] } ]
        successHeaders: [ { name: cache-control, template: [ max-age=60 ] } ]
