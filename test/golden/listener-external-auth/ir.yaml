virtualHosts:
  - <changed>: "*"
    auth:
      - backend: default/auth/80/auth
        protocol: http
        pathPrefix: /check
        requestHeaders: [ X-Token ]
        responseHeaders: [ X-User ]
    rules:
      - origin: Gateway default/main http
        match: { path: { type: prefix, value: "" } }
        action: { type: respond, status: 404 }
        policies: []
  - <changed>: app.test
    auth:
      - backend: default/auth/80/auth
        protocol: http
        pathPrefix: /check
        requestHeaders: [ X-Token ]
        responseHeaders: [ X-User ]
    rules:
      - { <changed>: HTTPRoute default/web 0, policies: [] }
      - origin: Gateway default/main http
        match: { path: { type: prefix, value: "" } }
        action: { type: respond, status: 404 }
        policies: []
backends:
  - { <same>: [ default/app/80 ] }
  - gateway: default/main
    name: default/auth/80/auth
    protocol: auth
    target: { type: service, object: Service default/auth, service: default/auth, port: 80, portName: "" }
endpoints: [ { <same>: [ default/app/80 ] }, { name: default/auth/80/auth, service: default/auth, addresses: [] } ]
