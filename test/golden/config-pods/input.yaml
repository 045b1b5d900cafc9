# Settings for the proxies' pods and Service, which reach the IR and not xDS.
apiVersion: postern.dev/v1alpha1
kind: ProxyConfig
metadata: { name: defaults, namespace: postern-system }
spec:
  replicas: 3
  disruptionBudget: { minAvailable: 1 }
  resources: { limits: { memory: 1Gi } }
  scheduling: { nodeSelector: { pool: edge } }
  service: { type: NodePort }
  addresses: [edge.test]
  drain: { delaySeconds: 5, timeSeconds: 10 }
  image: registry.test/envoy:1
  podPatch: { metadata: { labels: { team: edge } } }
