# Filters on one of two weighted backends.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web }
spec:
  parentRefs: [{ name: main }]
  hostnames: [app.test]
  rules:
    - backendRefs:
        - { name: app, port: 80, weight: 9 }
        - name: canary
          port: 80
          filters:
            - type: RequestHeaderModifier
              requestHeaderModifier: { set: [{ name: X-Set, value: a }], add: [{ name: X-Add, value: b }], remove: [X-Remove] }
            - { type: URLRewrite, urlRewrite: { hostname: canary.test } }
---
apiVersion: v1
kind: Service
metadata: { name: canary }
spec:
  ports: [{ port: 80 }]
