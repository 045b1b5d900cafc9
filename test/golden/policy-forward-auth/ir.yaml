virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        checks:
          - name: policy:default:policy+forwardAuth
            policy: default/policy
            kinds: [ forwardAuth ]
            identityHeaders: [ x-user ]
            credentialHeaders: []
            authServer: { backend: default/auth/80, identityHeaders: [] }
          - { <removed>: [ policy:default:policy+ip ] }
checkpoints:
  - gateway: default/main
    name: policy:default:policy+forwardAuth
    policy: default/policy
    exemptPaths: []
    identityHeaders: [ x-user ]
    forwardAuth:
      server: { backend: default/auth/80, host: auth.default.svc, path: /check }
      signInUrl: /sign-in
      identityHeaders: [ x-user ]
  - { <removed>: [ policy:default:policy+ip ] }
backends:
  - { <same>: [ default/app/80 ] }
  - gateway: default/main
    name: default/auth/80
    protocol: http1
    target: { type: service, object: Service default/auth, service: default/auth, port: 80, portName: "" }
  - gateway: default/main
    name: policy:default:policy+forwardAuth
    protocol: http1
    target: { type: checkpoint, object: TrafficPolicy default/policy }
  - { <removed>: [ policy:default:policy+ip ] }
endpoints: [ { <same>: [ default/app/80 ] }, { name: default/auth/80, service: default/auth, addresses: [] } ]
