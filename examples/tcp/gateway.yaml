# Sends TCP port 15432 to a server on localhost:5432.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: tcp
spec:
  gatewayClassName: postern
  listeners:
    - { name: postgres, protocol: TCP, port: 15432 }
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata:
  name: postgres
spec:
  parentRefs:
    - name: tcp
  rules:
    - backendRefs:
        - { name: postgres, port: 5432 }
---
apiVersion: v1
kind: Service
metadata:
  name: postgres
spec:
  type: ExternalName
  externalName: localhost
  ports:
    - { port: 5432, targetPort: 5432 }
