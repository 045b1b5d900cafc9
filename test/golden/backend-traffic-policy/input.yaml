# An XBackendTrafficPolicy with a retry budget and sessions.
# Extends: route-retry
apiVersion: gateway.networking.x-k8s.io/v1alpha1
kind: XBackendTrafficPolicy
metadata: { name: app }
spec:
  targetRefs: [{ group: "", kind: Service, name: app }]
  retryConstraint: { budget: { percent: 30, interval: 10s }, minRetryRate: { count: 5, interval: 1s } }
  sessionPersistence: { type: Cookie, cookie: { name: session } }
