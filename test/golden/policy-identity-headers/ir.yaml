virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        readAs: { kind: HTTPRoute, object: default/web, section: "0" }
        match:
          also:
            - name: :path
              type: regex
              value: (?i)[^?]*(?:/|%(?:25)*(?:2f|5c))(?:\.|%(?:25)*2e){2}(?:(?:(?:;|%(?:25)*3b)|(?:/|%(?:25)*(?:2f|5c))|(?:\?|%(?:25)*(?:3f|23|00))|%(?:25)*(?:20|0[9ad])).*)?
        action: { type: respond, status: 400, why: ambiguous-path, shares: <removed> }
        checks: [ { <removed>: [ policy:default:policy+basicAuth ] } ]
        policies: <removed>
        requestHeaders: <removed>
      - origin: HTTPRoute default/open 0
        match: { path: { type: prefix, value: /open } }
        action: { type: forward, shares: [ { backend: default/app/80, weight: 1 } ] }
        requestHeaders: { set: [], add: [], remove: [ x-user ] }
      - <like>: HTTPRoute default/web 0
        checks: [ { <changed>: policy:default:policy+basicAuth, identityHeaders: [ x-user ] } ]
checkpoints:
  - <changed>: policy:default:policy+basicAuth
    identityHeaders: [ x-user ]
    basicAuth: { identityHeader: X-User }
