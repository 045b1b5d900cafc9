virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        action:
          shares:
            - { <changed>: "@0", weight: 5 }
            - { weight: 1 }
            - { weight: 1 }
            - backend: other/granted/80/h2c
              weight: 1
              upgrades: [ other/granted/80/h2c/upgrade-h2c, other/granted/80/h2c/upgrade-http1 ]
            - { weight: 1 }
            - { weight: 1 }
backends:
  - { <same>: [ default/app/80 ] }
  - gateway: default/main
    name: other/granted/80/h2c
    protocol: h2c
    target: { type: service, object: Service other/granted, service: other/granted, port: 80, portName: "" }
  - gateway: default/main
    name: other/granted/80/h2c/upgrade-h2c
    protocol: h2c
    target: { type: service, object: Service other/granted, service: other/granted, port: 80, portName: "" }
    leavesRetries: true
  - gateway: default/main
    name: other/granted/80/h2c/upgrade-http1
    protocol: http1
    target: { type: service, object: Service other/granted, service: other/granted, port: 80, portName: "" }
    leavesRetries: true
endpoints:
  - { <same>: [ default/app/80 ] }
  - { name: other/granted/80/h2c, service: other/granted, addresses: [] }
  - { name: other/granted/80/h2c/upgrade-h2c, service: other/granted, addresses: [] }
  - { name: other/granted/80/h2c/upgrade-http1, service: other/granted, addresses: [] }
