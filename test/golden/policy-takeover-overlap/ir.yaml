virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        match:
          method: POST
          queryParams: []
          also: [ { name: :path, type: regex, value: "(?:[\\/])admin(?:[/?].*)?" } ]
      - origin: HTTPRoute default/web 0
        readAs: { kind: HTTPRoute, object: default/web, section: "0" }
        match:
          path: { type: prefix, value: "" }
          also:
            - name: :path
              type: regex
              value: (?i)[^?]*(?:/|%(?:25)*(?:2f|5c))(?:\.|%(?:25)*2e){2}(?:(?:(?:;|%(?:25)*3b)|(?:/|%(?:25)*(?:2f|5c))|(?:\?|%(?:25)*(?:3f|23|00))|%(?:25)*(?:20|0[9ad])).*)?
        action: { type: respond, status: 400, why: ambiguous-path }
        checks: []
      - <like above>: HTTPRoute default/web 0@1
        match:
          path: { value: /admin }
          also:
            - { name: :method, type: regex, value: (?i)POST }
            - { <changed>: :path, value: "(?:[\\/])admin(?:[/?].*)?" }
      - { <same>: [ HTTPRoute other/newer 0 ] }
      - origin: HTTPRoute default/web 0
        match: { path: { type: prefix, value: "" }, method: POST }
        action: { type: forward, shares: [ { backend: default/app/80, weight: 1 } ] }
        policies: [ default/policy ]
        checks:
          - name: policy:default:policy+ip
            policy: default/policy
            kinds: [ ip ]
            identityHeaders: []
            credentialHeaders: []
