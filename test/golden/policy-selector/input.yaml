# One policy selects the route by its label, and another selects nothing.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: admin, labels: { audience: staff } }
spec:
  parentRefs: [{ name: main }]
  hostnames: [admin.test]
  rules: [{ backendRefs: [{ name: app, port: 80 }] }]
---
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: staff }
spec:
  targetSelectors: [{ kind: HTTPRoute, matchLabels: { audience: staff } }]
  ip: { allow: [192.0.2.10] }
---
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: uploads }
spec:
  targetSelectors: [{ kind: HTTPRoute, matchExpressions: [{ key: uploads, operator: Exists }] }]
  maxRequestSize: 1Gi
