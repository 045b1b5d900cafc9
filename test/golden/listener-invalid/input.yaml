# Listeners that conflict, lack a Secret or a grant, or have an unknown protocol or route kind.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: main }
spec:
  gatewayClassName: postern
  listeners:
    - { name: fine, protocol: HTTP, port: 80, allowedRoutes: { kinds: [{ kind: HTTPRoute }, { kind: FooRoute }] } }
    - { name: no-secret, protocol: HTTPS, port: 443, tls: { certificateRefs: [{ name: missing }] } }
    - { name: no-grant, protocol: HTTPS, port: 444, tls: { certificateRefs: [{ name: tls, namespace: other }] } }
    - { name: clash-a, protocol: HTTP, port: 8080 }
    - { name: clash-b, protocol: HTTPS, port: 8080 }
    - { name: custom, protocol: example.com/custom, port: 9000 }
