# The operator's part of a Gateway that several teams share. docs/shared-gateway.md explains it step by step.
# The Gateway has a namespace of its own, since whoever can run a pod there can read every team's keys.
apiVersion: v1
kind: Namespace
metadata: { name: edge }
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: main, namespace: edge }
spec:
  gatewayClassName: postern
  # Each team brings its own HTTPS listener and certificate in a ListenerSet.
  allowedListeners:
    namespaces: { from: Selector, selector: { matchLabels: { gateway: main } } }
  listeners:
    # It redirects to HTTPS, and takes the routes with which cert-manager answers challenges.
    - name: http
      protocol: HTTP
      port: 80
      allowedRoutes:
        namespaces: { from: Selector, selector: { matchLabels: { gateway: main } } }
---
apiVersion: postern.dev/v1alpha1
kind: ProxyConfig
metadata: { name: edge, namespace: postern-system }
spec:
  gateways: [{ namespace: edge, name: main }]
  hostnames:
    ownership: Listed
    owners:
      - hostnames: [shop.example.com, "*.shop.example.com"]
        namespaces: { names: [shop] }
      - hostnames: [blog.example.com]
        namespaces: { names: [blog] }
  listenerSets: { ports: [443], protocols: [HTTPS] }
  budget:
    routes: 200
    overrides:
      - { namespaces: { names: [shop] }, routes: 2000 }
---
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: guard-rails, namespace: edge }
spec:
  targetRefs: [{ kind: Gateway, name: main }]
  locked: [httpsRedirect, maxRequestSize, responseHeaders, timeouts]
  httpsRedirect: {}
  maxRequestSize: 10Mi
  responseHeaders:
    set: [{ name: X-Content-Type-Options, value: nosniff }]
  timeouts: { request: 2m }
---
apiVersion: v1
kind: Namespace
metadata: { name: shop, labels: { gateway: main } }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: team, namespace: shop }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit }
subjects: [{ apiGroup: rbac.authorization.k8s.io, kind: Group, name: shop-team }]
---
apiVersion: v1
kind: Namespace
metadata: { name: blog, labels: { gateway: main } }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: team, namespace: blog }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit }
subjects: [{ apiGroup: rbac.authorization.k8s.io, kind: Group, name: blog-team }]
