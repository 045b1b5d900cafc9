# The namespace shop owns shop.test and delegates /blog. The namespace blog gets that path, and not /login.
apiVersion: postern.dev/v1alpha1
kind: ProxyConfig
metadata: { name: owners }
spec:
  hostnames:
    ownership: Listed
    owners:
      - { hostnames: [shop.test], namespaces: { names: [shop] } }
      - { hostnames: [blog.test], namespaces: { names: [blog] } }
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: main }
spec:
  gatewayClassName: postern
  infrastructure: { parametersRef: { group: postern.dev, kind: ProxyConfig, name: owners } }
  listeners:
    - { name: http, protocol: HTTP, port: 80, allowedRoutes: { namespaces: { from: All } } }
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web, namespace: shop, annotations: { postern.dev/delegate: /blog=blog } }
spec:
  parentRefs: [{ name: main, namespace: default }]
  hostnames: [shop.test]
  rules: [{ filters: [{ type: RequestRedirect, requestRedirect: { hostname: example.com } }] }]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: posts, namespace: blog }
spec:
  parentRefs: [{ name: main, namespace: default }]
  hostnames: [shop.test]
  rules:
    - matches: [{ path: { value: /blog } }]
      filters: [{ type: RequestRedirect, requestRedirect: { hostname: blog.test } }]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: login, namespace: blog }
spec:
  parentRefs: [{ name: main, namespace: default }]
  hostnames: [shop.test, blog.test]
  rules:
    - matches: [{ path: { value: /login } }]
      filters: [{ type: RequestRedirect, requestRedirect: { hostname: example.com } }]
