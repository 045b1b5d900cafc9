# Passes TLS for one name, unopened, to a server on localhost:3443.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: passthrough
spec:
  gatewayClassName: postern
  listeners:
    - name: tls
      protocol: TLS
      port: 9443
      tls: { mode: Passthrough }
---
apiVersion: gateway.networking.k8s.io/v1
kind: TLSRoute
metadata:
  name: secure
spec:
  parentRefs:
    - name: passthrough
  hostnames: [secure.localhost]
  rules:
    - backendRefs:
        - { name: secure, port: 443 }
---
apiVersion: v1
kind: Service
metadata:
  name: secure
spec:
  type: ExternalName
  externalName: localhost
  ports:
    - { port: 443, targetPort: 3443 }
