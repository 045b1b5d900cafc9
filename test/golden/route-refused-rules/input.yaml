# Routes with some or all of their rules refused, among them one with an ExtensionRef filter.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: partly }
spec:
  parentRefs: [{ name: main }]
  rules:
    - matches: [{ path: { value: /fine } }]
    - matches: [{ path: { type: RegularExpression, value: "*.png" } }, { path: { value: /kept } }]
    - matches: [{ path: { value: /host } }]
      filters: [{ type: RequestHeaderModifier, requestHeaderModifier: { set: [{ name: Host, value: x }] } }]
    - matches: [{ path: { value: /rewrite } }]
      filters: [{ type: URLRewrite, urlRewrite: { path: { type: ReplaceFullPath, replaceFullPath: "a b" } } }]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: wholly }
spec:
  parentRefs: [{ name: main }]
  rules:
    - filters: [{ type: ExtensionRef, extensionRef: { group: example.com, kind: Auth, name: x } }]
