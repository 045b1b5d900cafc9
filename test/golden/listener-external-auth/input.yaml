# An ExternalAuth filter on a listener.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: main }
spec:
  gatewayClassName: postern
  listeners:
    - name: http
      protocol: HTTP
      port: 80
      filters:
        requests:
          - type: ExternalAuth
            externalAuth:
              protocol: HTTP
              backendRef: { name: auth, port: 80 }
              http: { path: /check, allowedHeaders: [X-Token], allowedResponseHeaders: [X-User] }
---
apiVersion: v1
kind: Service
metadata: { name: auth }
spec:
  ports: [{ port: 80 }]
