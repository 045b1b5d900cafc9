# X-Forwarded-For is believed for a number of hops.
apiVersion: postern.dev/v1alpha1
kind: ProxyConfig
metadata: { name: defaults, namespace: postern-system }
spec:
  clientAddress: { trustedHops: 2 }
