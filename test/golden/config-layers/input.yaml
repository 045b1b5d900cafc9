# A Gateway's ProxyConfig over its class's, and the operator's over both.
apiVersion: postern.dev/v1alpha1
kind: ProxyConfig
metadata: { name: defaults, namespace: postern-system }
spec:
  limits: { requestHeaderCount: 50, concurrentStreams: 10 }
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: main }
spec:
  gatewayClassName: postern
  infrastructure: { parametersRef: { group: postern.dev, kind: ProxyConfig, name: own } }
  listeners:
    - { name: http, protocol: HTTP, port: 80 }
---
apiVersion: postern.dev/v1alpha1
kind: ProxyConfig
metadata: { name: own }
spec:
  autoscaling: { maxReplicas: 4 }
  limits: { concurrentStreams: 20, requestHeadersKiB: 16 }
---
apiVersion: postern.dev/v1alpha1
kind: ProxyConfig
metadata: { name: override, namespace: postern-system }
spec:
  gateways: [{ namespace: default, name: main }]
  hostPorts: true
  limits: { requestHeadersKiB: 32 }
