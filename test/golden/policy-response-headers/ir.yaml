virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        policies: [ default/policy ]
        responseHeaders:
          set: [ { name: X-Trace, value: (RequestID), from: RequestID } ]
          add: [ { name: X-Add, value: b } ]
          remove: [ X-Remove ]
