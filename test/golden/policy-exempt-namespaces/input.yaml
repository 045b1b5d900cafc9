# A route's policy lifts the Gateway's access rules, which allow its namespace to.
# Extends: policy-on-gateway
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: Gateway, name: main }]
  ip: { allow: [192.0.2.0/24], deny: [192.0.2.7/32] }
  exemptNamespaces: [default]
---
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: skip }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  skipInheritedAccess: true
