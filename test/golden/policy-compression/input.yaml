# Compressed responses.
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: HTTPRoute, name: web }]
  compression: { encodings: [zstd, gzip], contentTypes: [text/html] }
