# A prefix that is stripped, a percent sign in a header, and a redirect to HTTPS.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web }
spec:
  parentRefs: [{ name: main }]
  hostnames: [app.test]
  rules:
    - name: strip
      matches: [{ path: { value: /v1.0/ }, method: GET }]
      filters:
        - { type: URLRewrite, urlRewrite: { path: { type: ReplacePrefixMatch, replacePrefixMatch: / } } }
        - { type: ResponseHeaderModifier, responseHeaderModifier: { add: [{ name: X-Sure, value: 100% }] } }
      backendRefs: [{ name: app, port: 80 }]
    - filters: [{ type: RequestRedirect, requestRedirect: { scheme: https, statusCode: 308 } }]
