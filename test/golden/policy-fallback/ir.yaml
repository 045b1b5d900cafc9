virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        requestHeaders: { set: [ { name: X-Code, value: "503" } ], add: [], remove: [] }
        policies: [ default/policy ]
