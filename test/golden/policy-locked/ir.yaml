virtualHosts:
  - <changed>: "*"
    gatewayWide: { checks: [], maxRequestBytes: 1048576 }
    lockedHeaders: { set: [ { name: X-Frame-Options, value: DENY } ], add: [], remove: [] }
    rules:
      - origin: Gateway default/main http
        match: { path: { type: prefix, value: "" } }
        action: { type: respond, status: 404 }
        policies: [ default/rails ]
        locks: { maxRequestSize: default/rails, responseHeaders: default/rails, timeouts: default/rails }
        responseHeaders: { set: [ { name: X-Frame-Options, value: DENY } ], add: [], remove: [] }
  - <changed>: app.test
    gatewayWide: { checks: [], maxRequestBytes: 1048576 }
    lockedHeaders: { set: [ { name: X-Frame-Options, value: DENY } ], add: [], remove: [] }
    rules:
      - <changed>: HTTPRoute default/web 0
        action: { timeoutMs: 30000 }
        policies: [ default/rails, default/loose ]
        locks: { maxRequestSize: default/rails, responseHeaders: default/rails, timeouts: default/rails }
        responseHeaders: { set: [ { name: X-Frame-Options, value: DENY } ], add: [], remove: [] }
