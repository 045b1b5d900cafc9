# Traffic to a Service's cluster IP.
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  useClusterIP: true
---
apiVersion: v1
kind: Service
metadata: { name: app }
spec:
  clusterIP: 192.0.2.80
  ports: [{ port: 80 }]
