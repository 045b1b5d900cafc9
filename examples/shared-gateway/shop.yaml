# The shop team's part. It needs the Secret "tls", with a certificate for shop.example.com, and the Service "web".
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: { name: web, namespace: shop }
spec:
  parentRef: { name: main, namespace: edge }
  listeners:
    - { name: https, protocol: HTTPS, port: 443, hostname: shop.example.com, tls: { certificateRefs: [{ name: tls }] } }
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web, namespace: shop, labels: { exposure: public } }
spec:
  parentRefs: [{ kind: ListenerSet, name: web }]
  hostnames: [shop.example.com]
  rules:
    - backendRefs: [{ name: web, port: 80 }]
---
# It covers every route with the label, from that route's first request. All the proxies share the count.
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: public, namespace: shop }
spec:
  targetSelectors: [{ kind: HTTPRoute, matchLabels: { exposure: public } }]
  rateLimits: [{ requests: 600, per: Minute, shared: true }]
