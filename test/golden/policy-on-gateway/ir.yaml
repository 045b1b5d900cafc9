virtualHosts:
  - <changed>: "*"
    gatewayWide:
      checks:
        - name: policy:default:policy+ip
          policy: default/policy
          kinds: [ ip ]
          identityHeaders: []
          credentialHeaders: []
    rules:
      - origin: Gateway default/main http
        match: { path: { type: prefix, value: "" } }
        action: { type: respond, status: 404 }
        policies: [ default/policy ]
  - <changed>: app.test
    gatewayWide:
      checks:
        - name: policy:default:policy+ip
          policy: default/policy
          kinds: [ ip ]
          identityHeaders: []
          credentialHeaders: []
    rules: [ { <changed>: HTTPRoute default/web 0, checks: <removed> } ]
