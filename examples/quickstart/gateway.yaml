apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: demo
spec:
  gatewayClassName: postern
  listeners:
    - name: http
      protocol: HTTP
      port: 8080
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: hello
spec:
  parentRefs:
    - name: demo
  rules:
    - matches:
        - path: { type: PathPrefix, value: /hello }
      filters:
        - type: RequestHeaderModifier
          requestHeaderModifier:
            set:
              - { name: X-Greeting, value: Hello from Postern }
      backendRefs:
        - { name: hello, port: 80 }
---
# A backend on this machine: port 80 of this Service is localhost:3000.
apiVersion: v1
kind: Service
metadata:
  name: hello
spec:
  type: ExternalName
  externalName: localhost
  ports:
    - { port: 80, targetPort: 3000 }
