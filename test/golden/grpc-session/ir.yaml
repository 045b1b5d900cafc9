virtualHosts:
  - { <same>: [ "*", app.test ] }
  - <changed>: rpc.test
    rules:
      - { <changed>: GRPCRoute default/rpc 0@0, session: { type: header, name: X-Session } }
      - { <changed>: GRPCRoute default/rpc 0@1, session: { type: header, name: X-Session } }
      - { <same>: [ GRPCRoute default/rpc 0@2 ] }
