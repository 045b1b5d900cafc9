# Retries, which a POST gets only if no backend received it.
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  retry: { attempts: 2, codes: [502] }
