virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        action: { mirrors: [ { backend: default/shadow/80/mirror, perMillion: 100000 } ] }
backends:
  - { <same>: [ default/app/80 ] }
  - gateway: default/main
    name: default/shadow/80/mirror
    protocol: http1
    target: { type: service, object: Service default/shadow, service: default/shadow, port: 80, portName: "" }
    isMirror: true
endpoints: [ { <same>: [ default/app/80 ] }, { name: default/shadow/80/mirror, service: default/shadow, addresses: [] } ]
