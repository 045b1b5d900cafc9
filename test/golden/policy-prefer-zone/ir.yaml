virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        action: { shares: [ { <changed>: "@0", backend: default/app/80/ac9dfc8080d0 } ] }
        policies: [ default/policy ]
backends:
  - gateway: default/main
    name: default/app/80/ac9dfc8080d0
    protocol: http1
    target: { type: service, object: Service default/app, service: default/app, port: 80, portName: "" }
    tuning: { preferZone: true }
  - { <removed>: [ default/app/80 ] }
endpoints:
  - name: default/app/80/ac9dfc8080d0
    service: default/app
    addresses:
      - { address: 192.0.2.1, port: 8080, forZones: [ north ] }
      - { address: 192.0.2.2, port: 8080, forZones: [ south ] }
  - { <removed>: [ default/app/80 ] }
