# The PROXY protocol, from some addresses only.
apiVersion: postern.dev/v1alpha1
kind: ProxyConfig
metadata: { name: defaults, namespace: postern-system }
spec:
  clientAddress: { proxyProtocol: { mode: Required, from: [198.51.100.0/24] } }
