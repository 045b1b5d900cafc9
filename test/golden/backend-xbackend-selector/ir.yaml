virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        action: { shares: [ { <changed>: "@0", backend: default/origin/0/http1-xbackend-pods } ] }
backends:
  - gateway: default/main
    target:
      type: pods
      object: XBackend default/origin
      namespace: default
      labels: { app: origin }
      port: 8080
    protocol: http1
    name: default/origin/0/http1-xbackend-pods
  - { <removed>: [ default/app/80 ] }
endpoints: [ { name: default/origin/0/http1-xbackend-pods, addresses: [] }, { <removed>: [ default/app/80 ] } ]
