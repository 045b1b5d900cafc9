# The access log on standard output, with fields added and left out.
apiVersion: postern.dev/v1alpha1
kind: ProxyConfig
metadata: { name: defaults, namespace: postern-system }
spec:
  accessLog: { enabled: true, extraFields: [query], omitFields: [user_agent], requestHeaders: [X-Tier], responseHeaders: [X-Cache] }
