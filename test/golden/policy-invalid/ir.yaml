virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        checks:
          - name: policy:default:policy+basicAuth
            policy: default/policy
            kinds: [ basicAuth ]
            identityHeaders: []
            credentialHeaders: [ authorization ]
          - { <removed>: [ policy:default:policy+ip ] }
        requestHeaders: { set: [], add: [], remove: [ authorization ] }
checkpoints:
  - gateway: default/main
    name: policy:default:policy+basicAuth
    policy: default/policy
    closed: true
    exemptPaths: []
    identityHeaders: []
  - { <removed>: [ policy:default:policy+ip ] }
backends:
  - { <same>: [ default/app/80 ] }
  - gateway: default/main
    name: policy:default:policy+basicAuth
    protocol: http1
    target: { type: checkpoint, object: TrafficPolicy default/policy }
  - { <removed>: [ policy:default:policy+ip ] }
