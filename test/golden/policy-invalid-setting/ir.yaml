virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        action: { type: respond, status: 500, shares: <removed> }
        policies: [ default/policy ]
backends: [ { <removed>: [ default/app/80 ] } ]
endpoints: [ { <removed>: [ default/app/80 ] } ]
