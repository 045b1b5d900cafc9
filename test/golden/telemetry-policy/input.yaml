# An XTelemetryPolicy that turns tracing on.
apiVersion: gateway.networking.x-k8s.io/v1alpha1
kind: XTelemetryPolicy
metadata: { name: tracing }
spec:
  targetRefs: [{ group: gateway.networking.k8s.io, kind: Gateway, name: main }]
  tracing:
    mode: Enabled
    serviceName: edge
    provider: { backendRef: { name: collector, port: 4317 } }
    samplingRate: { numerator: 5 }
    attributes:
      - { name: tier, sourceType: Header, headerName: X-Tier }
      - { name: region, sourceType: Literal, literalValue: north }
---
apiVersion: v1
kind: Service
metadata: { name: collector }
spec:
  ports: [{ port: 4317 }]
