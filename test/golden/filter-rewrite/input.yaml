# The URLRewrite filter, with a hostname and a whole path, and with a prefix.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web }
spec:
  parentRefs: [{ name: main }]
  hostnames: [app.test]
  rules:
    - matches: [{ path: { value: /old } }]
      filters:
        - type: URLRewrite
          urlRewrite: { hostname: inner.test, path: { type: ReplaceFullPath, replaceFullPath: /new } }
      backendRefs: [{ name: app, port: 80 }]
    - matches: [{ path: { value: /v1 } }]
      filters:
        - type: URLRewrite
          urlRewrite: { path: { type: ReplacePrefixMatch, replacePrefixMatch: /v2 } }
      backendRefs: [{ name: app, port: 80 }]
