# The operator's list of external hosts: an ExternalName Service on it, whose addresses the proxy checks.
# Extends: backend-external-name
apiVersion: postern.dev/v1alpha1
kind: ProxyConfig
metadata: { name: hosts, namespace: postern-system }
spec:
  externalHosts:
    backends: [{ hosts: [origin.test] }]
