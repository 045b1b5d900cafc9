listeners: [ { <changed>: tcp-80, chains: [ { <changed>: http-80, origin: Gateway default/main app } ] } ]
virtualHosts:
  - <changed>: app.test
    origin: Gateway default/main app
    rules: [ { <removed>: [ HTTPRoute default/web 0 ] } ]
  - { <same>: [ "*" ] }
