virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - origin: HTTPRoute default/web admin
        match: { path: { type: prefix, value: /admin } }
        action: { type: forward, shares: [ { backend: default/app/80, weight: 1 } ] }
        policies: [ default/policy ]
        checks:
          - name: policy:default:policy+ip
            policy: default/policy
            kinds: [ ip ]
            identityHeaders: []
            credentialHeaders: []
      - origin: HTTPRoute default/web admin
        readAs: { kind: HTTPRoute, object: default/web, section: admin }
        match:
          path: { type: prefix, value: "" }
          also:
            - name: :path
              type: regex
              value: (?i)[^?]*(?:/|%(?:25)*(?:2f|5c))(?:\.|%(?:25)*2e){2}(?:(?:(?:;|%(?:25)*3b)|(?:/|%(?:25)*(?:2f|5c))|(?:\?|%(?:25)*(?:3f|23|00))|%(?:25)*(?:20|0[9ad])).*)?
            - name: :path
              type: regex
              value: (?i)[^?]*(?:/|%(?:25)*(?:2f|5c))(?:(?:a|%(?:25)*[46]1)(?:d|%(?:25)*[46]4)(?:m|%(?:25)*[46]d)(?:i|%(?:25)*[46]9)(?:n|%(?:25)*[46]e))(?:\.|%(?:25)*(?:2[0e]|0[9ad]))*(?:(?:(?:;|%(?:25)*3b)|(?:/|%(?:25)*(?:2f|5c))|(?:\?|%(?:25)*(?:3f|23|00))).*)?
        action: { type: respond, status: 400, why: ambiguous-path }
        checks: []
      - origin: HTTPRoute default/web admin
        readAs: { kind: HTTPRoute, object: default/web, section: admin }
        match:
          path: { type: prefix, value: "" }
          also:
            - name: :path
              type: regex
              value: (?i)//+[^/?]+[^?]*(?:/|%(?:25)*(?:2f|5c))(?:(?:a|%(?:25)*[46]1)(?:d|%(?:25)*[46]4)(?:m|%(?:25)*[46]d)(?:i|%(?:25)*[46]9)(?:n|%(?:25)*[46]e))(?:\.|%(?:25)*(?:2[0e]|0[9ad]))*(?:(?:(?:;|%(?:25)*3b)|(?:/|%(?:25)*(?:2f|5c))|(?:\?|%(?:25)*(?:3f|23|00))).*)?
        action: { type: respond, status: 400, why: ambiguous-path }
        checks: []
      - origin: HTTPRoute default/web open
        match:
          path: { type: prefix, value: "" }
          also:
            - name: :path
              type: regex
              value: (?i)(?:(?:(?:\.|%(?:25)*(?:2[0e]|0[9ad]))*(?:(?:;|%(?:25)*3b)[^/?]*)?(?:/|%(?:25)*(?:2f|5c)))+)(?:a|%(?:25)*[46]1)(?:d|%(?:25)*[46]4)(?:m|%(?:25)*[46]d)(?:i|%(?:25)*[46]9)(?:n|%(?:25)*[46]e)(?:\.|%(?:25)*(?:2[0e]|0[9ad]))*(?:(?:(?:;|%(?:25)*3b)|(?:/|%(?:25)*(?:2f|5c))|(?:\?|%(?:25)*(?:3f|23|00))).*)?
        action: { type: forward, shares: [ { backend: default/app/80, weight: 1 } ] }
        readAs: { kind: HTTPRoute, object: default/web, section: admin }
        policies: [ default/policy ]
        checks:
          - name: policy:default:policy+ip
            policy: default/policy
            kinds: [ ip ]
            identityHeaders: []
            credentialHeaders: []
        requestHeaders: { set: [], add: [], remove: [] }
      - origin: HTTPRoute default/web open
        match: { path: { type: prefix, value: "" } }
        action: { type: forward, shares: [ { backend: default/app/80, weight: 1 } ] }
      - { <removed>: [ HTTPRoute default/web 0 ] }
