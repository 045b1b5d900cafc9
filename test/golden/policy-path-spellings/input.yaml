# Other spellings of a protected path get its checks on the open rule too.
# Extends: policy-ip
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web }
spec:
  parentRefs: [{ name: main }]
  hostnames: [app.test]
  rules:
    - name: admin
      matches: [{ path: { value: /admin } }]
      backendRefs: [{ name: app, port: 80 }]
    - name: open
      backendRefs: [{ name: app, port: 80 }]
---
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web, sectionName: admin }]
  ip: { allow: [192.0.2.0/24], deny: [192.0.2.7/32] }
