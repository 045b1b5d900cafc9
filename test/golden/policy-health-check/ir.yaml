virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        action: { shares: [ { <changed>: "@0", backend: default/app/80/1bb70e49c4b7 } ] }
        policies: [ default/policy ]
backends:
  - gateway: default/main
    name: default/app/80/1bb70e49c4b7
    protocol: http1
    target: { type: service, object: Service default/app, service: default/app, port: 80, portName: "" }
    tuning:
      healthCheck:
        intervalMs: 10000
        timeoutMs: 1000
        unhealthyThreshold: 2
        healthyThreshold: 2
        path: /healthz
        host: app.default.svc
  - { <removed>: [ default/app/80 ] }
endpoints:
  - name: default/app/80/1bb70e49c4b7
    service: default/app
    probed: true
    addresses: [ { address: 192.0.2.1, port: 8080 } ]
  - { <removed>: [ default/app/80 ] }
