virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        action: { shares: [ { <changed>: "@0", backend: default/app/80/cluster-ip } ] }
        policies: [ default/policy ]
backends:
  - gateway: default/main
    name: default/app/80/cluster-ip
    protocol: http1
    target: { type: dns, object: Service default/app, hostname: 192.0.2.80, port: 80 }
  - { <removed>: [ default/app/80 ] }
endpoints: [ { <removed>: [ default/app/80 ] } ]
