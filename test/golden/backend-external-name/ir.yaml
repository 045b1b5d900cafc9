virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        action: { shares: [ { <changed>: "@0", backend: default/app/80/dns } ] }
backends:
  - gateway: default/main
    name: default/app/80/dns
    protocol: http1
    target: { type: dns, object: Service default/app, hostname: origin.test, port: 80 }
  - { <removed>: [ default/app/80 ] }
endpoints: [ { <removed>: [ default/app/80 ] } ]
