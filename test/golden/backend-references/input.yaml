# Weights, and references to backends that are missing, of an unknown kind, or with and without a ReferenceGrant.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web }
spec:
  parentRefs: [{ name: main }]
  hostnames: [app.test]
  rules:
    - backendRefs:
        - { name: app, port: 80, weight: 5 }
        - { name: app, port: 80, weight: 0 }
        - { name: app, port: 81 }
        - { name: missing, port: 80 }
        - { name: granted, namespace: other, port: 80 }
        - { name: private, namespace: other, port: 80 }
        - { name: bucket, group: example.com, kind: Bucket }
---
apiVersion: v1
kind: Service
metadata: { name: granted, namespace: other }
spec: { ports: [{ port: 80, appProtocol: kubernetes.io/h2c }] }
---
apiVersion: v1
kind: Service
metadata: { name: private, namespace: other }
spec: { ports: [{ port: 80 }] }
---
apiVersion: gateway.networking.k8s.io/v1
kind: ReferenceGrant
metadata: { name: routes, namespace: other }
spec:
  from: [{ group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: default }]
  to: [{ group: "", kind: Service, name: granted }]
