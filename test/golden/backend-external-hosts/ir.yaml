virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        action: { shares: [ { <changed>: "@0", backend: default/app/80/checked-dns } ] }
backends:
  - gateway: default/main
    name: default/app/80/checked-dns
    protocol: http1
    target: { type: dns, object: Service default/app, hostname: origin.test, port: 80, refusesLocal: true }
  - { <removed>: [ default/app/80/dns ] }
