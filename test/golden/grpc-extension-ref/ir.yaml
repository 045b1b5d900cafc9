virtualHosts:
  - { <same>: [ "*", app.test ] }
  - <changed>: rpc.test
    rules:
      - { <changed>: GRPCRoute default/rpc 0@0, action: { type: respond, status: 503, shares: <removed> } }
      - { <changed>: GRPCRoute default/rpc 0@1, action: { type: respond, status: 503, shares: <removed> } }
      - { <same>: [ GRPCRoute default/rpc 0@2 ] }
backends: [ { <same>: [ default/app/80 ] }, { <removed>: [ default/app/80/h2c ] } ]
endpoints: [ { <same>: [ default/app/80 ] }, { <removed>: [ default/app/80/h2c ] } ]
