virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        auth:
          - backend: default/auth/80/auth
            protocol: http
            pathPrefix: /check
            requestHeaders: [ X-Token ]
            responseHeaders: [ X-User ]
            maxBodyBytes: 1024
backends:
  - { <same>: [ default/app/80 ] }
  - gateway: default/main
    name: default/auth/80/auth
    protocol: auth
    target: { type: service, object: Service default/auth, service: default/auth, port: 80, portName: "" }
endpoints: [ { <same>: [ default/app/80 ] }, { name: default/auth/80/auth, service: default/auth, addresses: [] } ]
