# The blog team's part. It needs the Secret "tls", with a certificate for blog.example.com, and the Service "web".
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: { name: web, namespace: blog }
spec:
  parentRef: { name: main, namespace: edge }
  listeners:
    - { name: https, protocol: HTTPS, port: 443, hostname: blog.example.com, tls: { certificateRefs: [{ name: tls }] } }
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web, namespace: blog }
spec:
  parentRefs: [{ kind: ListenerSet, name: web }]
  hostnames: [blog.example.com]
  rules:
    - backendRefs: [{ name: web, port: 80 }]
