# The access log sent to an OpenTelemetry collector.
apiVersion: postern.dev/v1alpha1
kind: ProxyConfig
metadata: { name: defaults, namespace: postern-system }
spec:
  accessLog: { otlp: { backendRef: { name: collector, port: 4317 } } }
---
apiVersion: v1
kind: Service
metadata: { name: collector, namespace: postern-system }
spec:
  ports: [{ port: 4317 }]
