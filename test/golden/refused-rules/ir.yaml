gateways:
  - name: default/main
    createdAt: 0
    addresses:
      - 127.0.0.1
    ports:
      - 80
    frozen: false
listeners:
  - gateway: default/main
    name: tcp-80
    addresses:
      - 127.0.0.1
    port: 80
    chains:
      - routeConfiguration: http-80
virtualHosts:
  - gateway: default/main
    routeConfiguration: http-80
    hostname: "*"
    rules:
      - origin: HTTPRoute default/partly 3
        match:
          path:
            type: prefix
            value: /rewrite
        action:
          type: respond
          status: 500
      - origin: HTTPRoute default/partly 0
        match:
          path:
            type: prefix
            value: /fine
        action:
          type: respond
          status: 500
      - origin: HTTPRoute default/partly 1
        match:
          path:
            type: prefix
            value: /kept
        action:
          type: respond
          status: 500
      - origin: HTTPRoute default/partly 2
        match:
          path:
            type: prefix
            value: /host
        action:
          type: respond
          status: 500
      - origin: HTTPRoute default/wholly 0
        match:
          path:
            type: prefix
            value: ""
        action:
          type: respond
          status: 500
backends: []
endpoints: []
certificates: []
