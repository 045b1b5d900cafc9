# Endpoints with zone hints.
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  preferZone: true
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: app-1, labels: { kubernetes.io/service-name: app } }
addressType: IPv4
ports: [{ port: 8080 }]
endpoints:
  - { addresses: [192.0.2.1], zone: north, hints: { forZones: [{ name: north }] } }
  - { addresses: [192.0.2.2], zone: south, hints: { forZones: [{ name: south }] } }
