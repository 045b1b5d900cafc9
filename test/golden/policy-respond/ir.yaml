virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        action: { type: respond, why: fixed, status: 503, body: Back soon, shares: <removed> }
        responseHeaders: { set: [ { name: content-type, value: text/html } ], add: [], remove: [] }
        policies: [ default/policy ]
