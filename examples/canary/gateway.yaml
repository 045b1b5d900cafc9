# Sends a tenth of the requests to localhost:3003 and the rest to localhost:3002. A header opts in.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: shop
spec:
  gatewayClassName: postern
  listeners:
    - { name: http, protocol: HTTP, port: 8083 }
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: shop
spec:
  parentRefs:
    - name: shop
  rules:
    - name: testers
      matches:
        - headers:
            - { name: X-Canary, value: always }
      backendRefs:
        - { name: canary, port: 80 }
    - name: everyone
      backendRefs:
        - { name: stable, port: 80, weight: 90 }
        - { name: canary, port: 80, weight: 10 }
---
apiVersion: v1
kind: Service
metadata:
  name: stable
spec:
  type: ExternalName
  externalName: localhost
  ports:
    - { port: 80, targetPort: 3002 }
---
apiVersion: v1
kind: Service
metadata:
  name: canary
spec:
  type: ExternalName
  externalName: localhost
  ports:
    - { port: 80, targetPort: 3003 }
