# helm install postern deploy/chart --namespace postern-system --create-namespace --values deploy/values-production.yaml

# Deleting a class stops its proxies, so the deletion waits until no Gateway uses the class.
protectClasses: true

gatewayClass:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false

proxyConfig:
  replicas: 2
