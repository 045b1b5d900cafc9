virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        policies: [ default/policy ]
        slashes: { repeated: Merge, escaped: Reject }
