- <changed>: default/main
  listeners: [ { <changed>: tcp-80, address: { socket_address: { address: 127.0.0.2 } } } ]
