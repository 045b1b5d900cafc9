# X-Forwarded-For is believed from some addresses.
apiVersion: postern.dev/v1alpha1
kind: ProxyConfig
metadata: { name: defaults, namespace: postern-system }
spec:
  clientAddress: { trustedRanges: [198.51.100.0/24] }
