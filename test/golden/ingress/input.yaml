# An Ingress with ingress-nginx's defaults, beside an HTTPRoute.
apiVersion: postern.dev/v1alpha1
kind: ProxyConfig
metadata: { name: defaults, namespace: postern-system }
spec:
  gateways: [{ namespace: default, name: main }]
  ingress: { className: nginx }
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: { name: shop }
spec:
  ingressClassName: nginx
  rules:
    - host: shop.test
      http:
        paths: [{ path: /, pathType: Prefix, backend: { service: { name: app, port: { number: 80 } } } }]
