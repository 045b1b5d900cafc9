virtualHosts:
  - { <same>: [ "*@0" ] }
  - <changed>: app.test@1
    rules:
      - <changed>: HTTPRoute default/web 0
        policies: [ default/policy ]
        responseHeaders: { set: [ { name: strict-transport-security, value: max-age=600; includeSubDomains } ], add: [], remove: [] }
        hsts: max-age=600; includeSubDomains
  - { <same>: [ "*@2" ] }
  - <changed>: app.test@3
    rules:
      - { <changed>: HTTPRoute default/web 0, policies: [ default/policy ], hsts: max-age=600; includeSubDomains }
