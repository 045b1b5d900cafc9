# helm install postern deploy/chart --namespace postern-system --create-namespace --values deploy/values-production.yaml

# Deleting a class takes its load balancers with it, so the deletion waits until no Gateway uses the class.
protectClasses: true

gatewayClass:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false

proxyConfig:
  replicas: 2
  disruptionBudget:
    maxUnavailable: 1
  # A cloud load balancer sends new connections until several health checks have failed.
  drain:
    delaySeconds: 30
    timeSeconds: 60
  scheduling:
    topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
