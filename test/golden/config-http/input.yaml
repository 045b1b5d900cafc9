# Unusual HTTP requests.
apiVersion: postern.dev/v1alpha1
kind: ProxyConfig
metadata: { name: defaults, namespace: postern-system }
spec:
  http:
    escapedSlashes: Reject
    repeatedSlashes: Merge
    underscoreHeaders: Reject
    http10: { enabled: true, defaultHost: app.test }
    informationalResponses: Drop
    upgrades: [SPDY/3.1]
