gateways:
  - <changed>: default/main
    config:
      replicas: 3
      disruptionBudget: { minAvailable: 1 }
      resources: { limits: { memory: 1Gi } }
      scheduling: { nodeSelector: { pool: edge } }
      service: { type: NodePort }
      addresses: [ edge.test ]
      drain: { delaySeconds: 5, timeSeconds: 10 }
      image: registry.test/envoy:1
      podPatch: { metadata: { labels: { team: edge } } }
    layers:
      ofClass:
        replicas: 3
        disruptionBudget: { minAvailable: 1 }
        resources: { limits: { memory: 1Gi } }
        scheduling: { nodeSelector: { pool: edge } }
        service: { type: NodePort }
        addresses: [ edge.test ]
        drain: { delaySeconds: 5, timeSeconds: 10 }
        image: registry.test/envoy:1
        podPatch: { metadata: { labels: { team: edge } } }
