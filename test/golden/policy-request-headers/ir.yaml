virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        policies: [ default/policy ]
        requestHeaders:
          set: [ { name: X-Client, value: (ClientAddress), from: ClientAddress } ]
          add: [ { name: X-Add, value: b } ]
          remove: [ X-Remove ]
