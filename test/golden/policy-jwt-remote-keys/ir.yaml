backends:
  - { <same>: [ default/app/80 ] }
  - gateway: default/main
    name: default/issuer/80/keys
    protocol: http1
    target: { type: service, object: Service default/issuer, service: default/issuer, port: 80, portName: "" }
    servesKeys: true
  - { <same>: [ policy:default:policy+jwt ] }
endpoints: [ { <same>: [ default/app/80 ] }, { name: default/issuer/80/keys, service: default/issuer, addresses: [] } ]
