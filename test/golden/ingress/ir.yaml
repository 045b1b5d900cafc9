gateways:
  - <changed>: default/main
    config: { clientAddress: { recordForwardedFor: true }, http: { http10: { enabled: true } } }
    layers: { ofClass: { gateways: [ { namespace: default, name: main } ], ingress: { className: nginx } } }
listeners: [ { <changed>: tcp-80, clients: { recordsForwardedFor: true, http10: {}, dropsInformational: true } } ]
virtualHosts:
  - <changed>: "*"
    rules:
      - origin: Ingress default/nginx@any-host 0
        match: { path: { type: exact, value: /healthz } }
        action: { type: respond, why: fixed, status: 200 }
        responseHeaders: { set: [], add: [], remove: [ Server ] }
        maxRequestBytes: 1048576
        policies: [ default/nginx@any-host@ingress ]
        requestHeaders:
          set:
            - { name: X-Real-IP, value: (ClientAddress), from: ClientAddress }
            - { name: X-Forwarded-For, value: (ClientAddress), from: ClientAddress }
            - { name: X-Forwarded-Host, value: (Host), from: Host }
            - { name: X-Forwarded-Port, value: (Port), from: Port }
            - { name: X-Forwarded-Scheme, value: (Scheme), from: Scheme }
            - { name: X-Scheme, value: (Scheme), from: Scheme }
            - name: X-Original-Forwarded-For
              value: "{ReceivedForwardedFor}"
              template: [ { value: ReceivedForwardedFor } ]
          add: []
          remove: [ Proxy ]
        hsts: max-age=31536000; includeSubDomains
      - <like above>: Ingress default/nginx@any-host 0@0
        match: { path: { type: regex, value: "(?:(?:(?:/|%2[fF])+)healthz)" } }
        ranksAs: { path: { type: exact, value: /healthz } }
      - <like above>: Ingress default/nginx@any-host 0@0
        origin: Ingress default/nginx@any-host@unmatched 0
        match: { path: { type: prefix, value: "" } }
        action: { why: last-resort, status: 404 }
        policies: [ default/nginx@any-host@unmatched ]
  - { <same>: [ app.test ] }
  - <like above>: "*"
    hostname: shop.test
    rules:
      - <like>: Ingress default/nginx@any-host@unmatched 0
        origin: Ingress default/shop 0
        action:
          type: forward
          shares: [ { backend: default/app/80/7ac1c3dce450, weight: 1 } ]
          invalidStatus: 503
          unreachableStatus: 502
          idleMs: 60000
          why: <removed>
          status: <removed>
        policies: [ default/shop@ingress ]
      - <removed>:
          - Ingress default/nginx@any-host 0@0
          - Ingress default/nginx@any-host 0@1
          - Ingress default/nginx@any-host@unmatched 0
backends:
  - { <same>: [ default/app/80 ] }
  - gateway: default/main
    name: default/app/80/7ac1c3dce450
    protocol: http1
    target: { type: service, object: Service default/app, service: default/app, port: 80, portName: "" }
    tuning: { connectMs: 5000, algorithm: RoundRobin }
endpoints:
  - { <same>: [ default/app/80 ] }
  - name: default/app/80/7ac1c3dce450
    service: default/app
    addresses: [ { address: 192.0.2.1, port: 8080 } ]
