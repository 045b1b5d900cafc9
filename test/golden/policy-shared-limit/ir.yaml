virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        checks: [ { <changed>: policy:default:policy+limits, sharesLimits: true } ]
checkpoints:
  - <changed>: policy:default:policy+limits
    rateLimits: [ { <same>: [ "@0" ] }, { <changed>: "@1", shared: true, user: true, header: <removed> } ]
backends:
  - { <same>: [ default/app/80 ] }
  - gateway: default/main
    name: limit-service
    protocol: h2c
    target:
      type: dns
      object: Service postern-system/postern-limits
      hostname: postern-limits.postern-system.svc
      port: 8443
    tls: refused
  - { <same>: [ policy:default:policy+limits ] }
