# Serves HTTPS for a server on localhost:3001, and redirects HTTP to it. Make the Secret first:
#   openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout tls.key -out tls.crt
#   kubectl create secret tls site --cert tls.crt --key tls.key --dry-run=client -o yaml > secret.yaml
#   postern run examples/https secret.yaml
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: site
spec:
  gatewayClassName: postern
  listeners:
    - { name: http, protocol: HTTP, port: 8082 }
    - name: https
      protocol: HTTPS
      port: 8443
      tls:
        certificateRefs:
          - name: site
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: redirect
spec:
  parentRefs:
    - name: site
      sectionName: http
  rules:
    - filters:
        - type: RequestRedirect
          requestRedirect: { scheme: https, port: 8443, statusCode: 308 }
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: site
spec:
  parentRefs:
    - name: site
      sectionName: https
  rules:
    - backendRefs:
        - { name: site, port: 80 }
---
apiVersion: v1
kind: Service
metadata:
  name: site
spec:
  type: ExternalName
  externalName: localhost
  ports:
    - { port: 80, targetPort: 3001 }
