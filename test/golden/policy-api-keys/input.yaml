# API keys.
# Extends: policy-ip
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  apiKeys: { secretRef: { name: api-keys }, header: X-Key, identityHeader: X-Client }
