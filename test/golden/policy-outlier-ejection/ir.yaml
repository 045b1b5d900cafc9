virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        action: { shares: [ { <changed>: "@0", backend: default/app/80/fc888aba0c8d } ] }
        policies: [ default/policy ]
backends:
  - gateway: default/main
    name: default/app/80/fc888aba0c8d
    protocol: http1
    target: { type: service, object: Service default/app, service: default/app, port: 80, portName: "" }
    tuning: { outlierEjection: { consecutiveErrors: 3, durationMs: 10000, maxPercent: 30 } }
  - { <removed>: [ default/app/80 ] }
endpoints:
  - name: default/app/80/fc888aba0c8d
    service: default/app
    addresses: [ { address: 192.0.2.1, port: 8080 } ]
  - { <removed>: [ default/app/80 ] }
