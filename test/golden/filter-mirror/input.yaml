# The RequestMirror filter, for a share of the requests.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web }
spec:
  parentRefs: [{ name: main }]
  hostnames: [app.test]
  rules:
    - filters:
        - type: RequestMirror
          requestMirror: { backendRef: { name: shadow, port: 80 }, percent: 10 }
      backendRefs: [{ name: app, port: 80 }]
---
apiVersion: v1
kind: Service
metadata: { name: shadow }
spec:
  ports: [{ port: 80 }]
