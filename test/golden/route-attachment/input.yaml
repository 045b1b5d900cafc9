# Which routes attach to a listener, by hostname, port and namespace.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: main }
spec:
  gatewayClassName: postern
  listeners:
    - { name: same, protocol: HTTP, port: 80, hostname: "*.example.com" }
    - name: labelled
      protocol: HTTP
      port: 81
      allowedRoutes: { namespaces: { from: Selector, selector: { matchLabels: { kubernetes.io/metadata.name: team } } } }
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: both }
spec:
  parentRefs: [{ name: main }, { name: unknown }]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: wrong-host }
spec:
  parentRefs: [{ name: main }]
  hostnames: [example.com]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: wrong-port }
spec:
  parentRefs: [{ name: main, sectionName: same, port: 81 }]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: selected, namespace: team }
spec:
  parentRefs: [{ name: main, namespace: default }]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: outsider, namespace: other }
spec:
  parentRefs: [{ name: main, namespace: default }]
