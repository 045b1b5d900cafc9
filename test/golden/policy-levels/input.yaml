# Gateway, listener, route and rule: access rules and headers add up, and the narrowest timeout wins.
# Extends: policy-on-gateway
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web }
spec:
  parentRefs: [{ name: main }]
  hostnames: [app.test]
  rules:
    - name: main
      backendRefs: [{ name: app, port: 80 }]
---
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: Gateway, name: main }]
  ip: { allow: [192.0.2.0/24], deny: [192.0.2.7/32] }
  timeouts: { idle: 1m, connect: 1s }
---
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: listener }
spec:
  targetRefs: [{ kind: Gateway, name: main, sectionName: http }]
  requestHeaders: { set: [{ name: X-Level, value: listener }] }
---
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: route }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  ip: { deny: [192.0.2.8/32] }
  timeouts: { idle: 2m }
---
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: rule }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web, sectionName: main }]
  timeouts: { idle: 3m }
  requestHeaders: { add: [{ name: X-Level, value: rule }] }
