virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        requestHeaders: { set: [ { name: X-Set, value: a } ], add: [ { name: X-Add, value: b } ], remove: [ X-Remove ] }
