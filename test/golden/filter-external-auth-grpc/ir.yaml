virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        auth:
          - backend: default/auth/80/h2c
            protocol: grpc
            pathPrefix: ""
            requestHeaders: [ X-Token ]
            responseHeaders: []
backends:
  - { <same>: [ default/app/80 ] }
  - gateway: default/main
    name: default/auth/80/h2c
    protocol: h2c
    target: { type: service, object: Service default/auth, service: default/auth, port: 80, portName: "" }
endpoints: [ { <same>: [ default/app/80 ] }, { name: default/auth/80/h2c, service: default/auth, addresses: [] } ]
