apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: main }
spec:
  gatewayClassName: postern
  listeners: [{ name: http, protocol: HTTP, port: 80 }]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web }
spec:
  parentRefs: [{ name: main }]
  hostnames: [www.example.com]
  rules:
    - name: strip
      matches: [{ path: { value: /v1.0/ }, method: GET }]
      filters:
        - { type: URLRewrite, urlRewrite: { path: { type: ReplacePrefixMatch, replacePrefixMatch: / } } }
        - { type: ResponseHeaderModifier, responseHeaderModifier: { add: [{ name: X-Sure, value: 100% }] } }
      backendRefs: [{ name: app, port: 80 }]
    - filters: [{ type: RequestRedirect, requestRedirect: { scheme: https, statusCode: 308 } }]
---
apiVersion: v1
kind: Service
metadata: { name: app }
spec: { ports: [{ port: 80 }] }
