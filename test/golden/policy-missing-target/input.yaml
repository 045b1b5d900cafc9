# Policies whose route or rule does not exist.
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: no-route }
spec:
  targetRefs: [{ kind: HTTPRoute, name: missing }]
  ip: { allow: [192.0.2.0/24], deny: [192.0.2.7/32] }
---
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: no-rule }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web, sectionName: missing }]
  ip: { allow: [192.0.2.0/24], deny: [192.0.2.7/32] }
