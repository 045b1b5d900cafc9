virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        action:
          shares:
            - <changed>: "@0"
              backend: default/app/80/h2c
              upgrades: [ default/app/80/h2c/upgrade-h2c, default/app/80/h2c/upgrade-http1 ]
backends:
  - gateway: default/main
    name: default/app/80/h2c
    protocol: h2c
    target: { type: service, object: Service default/app, service: default/app, port: 80, portName: "" }
  - gateway: default/main
    name: default/app/80/h2c/upgrade-h2c
    protocol: h2c
    target: { type: service, object: Service default/app, service: default/app, port: 80, portName: "" }
    leavesRetries: true
  - gateway: default/main
    name: default/app/80/h2c/upgrade-http1
    protocol: http1
    target: { type: service, object: Service default/app, service: default/app, port: 80, portName: "" }
    leavesRetries: true
  - { <removed>: [ default/app/80 ] }
endpoints:
  - { name: default/app/80/h2c, service: default/app, addresses: [ { address: 192.0.2.1, port: 8080 } ] }
  - name: default/app/80/h2c/upgrade-h2c
    service: default/app
    addresses: [ { address: 192.0.2.1, port: 8080 } ]
  - name: default/app/80/h2c/upgrade-http1
    service: default/app
    addresses: [ { address: 192.0.2.1, port: 8080 } ]
  - { <removed>: [ default/app/80 ] }
