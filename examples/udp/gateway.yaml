# Sends UDP port 15300 to a server on 127.0.0.1:5300.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: udp
spec:
  gatewayClassName: postern
  listeners:
    - { name: dns, protocol: UDP, port: 15300 }
---
apiVersion: gateway.networking.k8s.io/v1
kind: UDPRoute
metadata:
  name: dns
spec:
  parentRefs:
    - name: udp
  rules:
    - backendRefs:
        - { name: dns, port: 53 }
---
apiVersion: v1
kind: Service
metadata:
  name: dns
spec:
  type: ExternalName
  externalName: localhost
  ports:
    - { port: 53, targetPort: 5300, protocol: UDP }
