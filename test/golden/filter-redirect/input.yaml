# The RequestRedirect filter, with a whole path and with a prefix.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web }
spec:
  parentRefs: [{ name: main }]
  hostnames: [app.test]
  rules:
    - matches: [{ path: { value: /old } }]
      filters:
        - type: RequestRedirect
          requestRedirect: { hostname: new.test, port: 8443, scheme: https, statusCode: 301, path: { type: ReplaceFullPath, replaceFullPath: /new } }
    - matches: [{ path: { value: /v1 } }]
      filters:
        - type: RequestRedirect
          requestRedirect: { path: { type: ReplacePrefixMatch, replacePrefixMatch: /v2 } }
