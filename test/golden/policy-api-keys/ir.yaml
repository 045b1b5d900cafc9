virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        checks:
          - name: policy:default:policy+apiKeys
            policy: default/policy
            kinds: [ apiKeys ]
            identityHeaders: [ x-client ]
            credentialHeaders: [ x-key ]
          - { <removed>: [ policy:default:policy+ip ] }
        requestHeaders: { set: [], add: [], remove: [ x-key ] }
checkpoints:
  - gateway: default/main
    name: policy:default:policy+apiKeys
    policy: default/policy
    exemptPaths: []
    identityHeaders: [ x-client ]
    apiKeys: { keys: "[redacted]", count: 1, header: X-Key, identityHeader: X-Client }
  - { <removed>: [ policy:default:policy+ip ] }
backends:
  - { <same>: [ default/app/80 ] }
  - gateway: default/main
    name: policy:default:policy+apiKeys
    protocol: http1
    target: { type: checkpoint, object: TrafficPolicy default/policy }
  - { <removed>: [ policy:default:policy+ip ] }
