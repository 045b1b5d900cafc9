HTTPRoute:
  default/newer:
    parents:
      - parentRef: { name: main, group: gateway.networking.k8s.io, kind: Gateway }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=False TooManyRules - Namespace default has reached its limit of 1 routes on Gateway default/main. Join or remove some routes, or ask the operator to raise budget.routes in the ProxyConfig.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
