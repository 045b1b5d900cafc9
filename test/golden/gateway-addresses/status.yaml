Gateway: { default/main: { addresses: [ { <changed>: "@0", value: 127.0.0.2 } ] } }
