virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        action: { shares: [ { <same>: [ "@0" ] }, { backend: default/rolling/80, weight: 1 } ] }
backends:
  - { <changed>: default/app/80, target: { portName: web } }
  - gateway: default/main
    name: default/rolling/80
    protocol: http1
    target: { type: service, object: Service default/rolling, service: default/rolling, port: 80, portName: "" }
endpoints:
  - { <changed>: default/app/80, addresses: [ { <same>: [ "@0" ] }, { address: 2001:db8::1, port: 8081 } ] }
  - { name: default/rolling/80, service: default/rolling, addresses: [ { address: 192.0.2.3, port: 8080 } ] }
