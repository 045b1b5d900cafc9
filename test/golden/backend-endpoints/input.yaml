# Which endpoints are used: named ports, duplicates, both IP families, and terminating pods.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web }
spec:
  parentRefs: [{ name: main }]
  hostnames: [app.test]
  rules: [{ backendRefs: [{ name: app, port: 80 }, { name: rolling, port: 80 }] }]
---
apiVersion: v1
kind: Service
metadata: { name: app }
spec: { ports: [{ name: metrics, port: 90 }, { name: web, port: 80, targetPort: named }] }
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: app-1, labels: { kubernetes.io/service-name: app } }
addressType: IPv4
ports: [{ name: metrics, port: 9090 }, { name: web, port: 8080 }]
endpoints:
  - { addresses: [192.0.2.1] }
  - { addresses: [192.0.2.2], conditions: { ready: false, serving: true, terminating: true } }
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: app-2, labels: { kubernetes.io/service-name: app } }
addressType: IPv4
ports: [{ name: web, port: 8080 }]
endpoints:
  - { addresses: [192.0.2.1] }
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: app-3, labels: { kubernetes.io/service-name: app } }
addressType: IPv6
ports: [{ name: web, port: 8081 }]
endpoints:
  - { addresses: ["2001:db8::1"], conditions: { ready: true } }
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: app-4, labels: { kubernetes.io/service-name: app } }
addressType: FQDN
ports: [{ name: web, port: 8080 }]
endpoints:
  - { addresses: [elsewhere.example.com] }
---
apiVersion: v1
kind: Service
metadata: { name: rolling }
spec: { ports: [{ port: 80 }] }
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: rolling, labels: { kubernetes.io/service-name: rolling } }
addressType: IPv4
ports: [{ port: 8080 }]
endpoints:
  - { addresses: [192.0.2.3], conditions: { ready: false, serving: true, terminating: true } }
  - { addresses: [192.0.2.4], conditions: { ready: false } }
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: no-port, labels: { kubernetes.io/service-name: rolling } }
addressType: IPv4
ports: [{}]
endpoints: [{ addresses: [192.0.2.5] }]
